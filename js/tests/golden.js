// Replays the golden fixtures. Node and the browser both run this file.

/** `base` is the URL of the fixtures' folder. It gives the number of masks and turns that held. */
export async function replayGolden({ Artifact }, base, readText) {
  const load = (name, options) => Artifact.load(new URL(name, base), options);
  const lines = async (name) => (await readText(new URL(name, base))).trimEnd().split("\n");
  const full = await load("v1-full.sgc");
  const thin = await load("v1-thin.sgc", { vocabulary: full.vocabulary });
  return {
    masks:
      replayMasks(full, await lines("v1-masks.txt")) +
      replayMasks(thin, await lines("v1-masks.txt")) +
      replayMasks(await load("v1-collections.sgc"), await lines("v1-collections-masks.txt")),
    turns: replayTurns(await load("v1-turns.sgc"), await lines("v1-turns.txt")),
  };
}

function expect(found, expected, place) {
  if (found !== expected) throw new Error(`${place}: ${found} is not ${expected}`);
}

function replayMasks(artifact, lines) {
  let matcher;
  let count = 0;
  for (const [index, line] of lines.entries()) {
    const [first, second] = line.trim().split(" ");
    const place = `line ${index + 1}`;
    if (!line.startsWith(" ")) {
      expect(matcher?.isFinished ?? true, true, place);
      const grammar = artifact.grammar(first);
      expect(grammar.minTokens, Number(second), place);
      matcher = grammar.matcher();
      continue;
    }
    const mask = new Uint32Array(first.split(",").length).fill(0xffffffff);
    matcher.fillBitmask(mask);
    expect(Array.from(mask, (word) => word.toString(16)).join(), first, place);
    expect(matcher.acceptToken(Number(second)), true, place);
    count++;
  }
  return count;
}

function replayTurns(artifact, lines) {
  for (const line of lines) {
    const [name, text, message] = line.split("\t");
    const parsed = artifact.grammar(name).parse(text.replaceAll("\\n", "\n"));
    expect(JSON.stringify(parsed), JSON.stringify(JSON.parse(message)), name);
  }
  return lines.length;
}
