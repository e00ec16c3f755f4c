"""Narrows the schemas of strings, numbers, times and addresses.

Each function takes a type's core schema and its JSON schema, changes the latter, and gives the
words for what it could not enforce, if anything.
"""

import math
import re
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from sgc._pydantic import numerals, patterns

Core = Mapping[str, Any]
Json = dict[str, Any]
Gap = str | None

BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
# A JSON number passes through a float, which keeps this many digits.
_FLOAT_DIGITS = 15
# Python divides decimals to this many digits.
_DECIMAL_DIGITS = 28
# Pydantic tests a float for being a multiple with a tolerance, which holds up to here.
_MAX_INEXACT_MULTIPLE = 10**6

_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_FOURTH = "0[48]|[2468][048]|[13579][26]"
_DATE = f"([0-9]{{4}}-({_DAY})|([0-9]{{2}}({_FOURTH})|({_FOURTH})00)-02-29)"
_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
# The counts of digits keep the sum within what Pydantic can add up.
_DURATION = (
    "P(?=.)([0-9]{1,4}Y)?([0-9]{1,4}M)?([0-9]{1,4}W)?([0-9]{1,6}D)?"
    r"(T(?=.)([0-9]{1,5}H)?([0-9]{1,6}M)?([0-9]{1,9}(\.[0-9]{1,6})?S)?)?"
)

_BYTE = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_IPV4 = rf"{_BYTE}(\.{_BYTE}){{3}}"
# A name that starts with `xn--` is Punycode, and one that ends in a number is an address.
_HOST = rf"(((?![Xx][Nn]--)[A-Za-z0-9_-]+\.)*(?![Xx][Nn]--)[A-Za-z][A-Za-z0-9_-]*|{_IPV4})"
_PORT = ":([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"
_WEB_SCHEMES = ("http", "https", "ws", "wss", "ftp")
_EMAIL_DOMAIN = r"\.(?!(?i:arpa|invalid|local|localhost|onion|test)$)[A-Za-z]{2,}$"
_BASE64 = "^(#{4})*(#[AQgw]==|#{2}[AEIMQUYcgkosw048]=)?$"
_NUMERAL = rf"{numerals.WHOLE}(\.[0-9]+)?"

# What takes the place of each format that only Pydantic knows, or that it reads more narrowly.
FORMATS: dict[str, Json] = {
    "base64": {"pattern": _BASE64.replace("#", "[A-Za-z0-9+/]")},
    "base64url": {"pattern": _BASE64.replace("#", "[A-Za-z0-9_-]")},
    "binary": {},
    "email": {"format": "email", "pattern": _EMAIL_DOMAIN},
    "fraction": {"pattern": f"^-?({_NUMERAL}|{numerals.WHOLE}/[1-9][0-9]*)$"},
    "ipv4interface": {"pattern": f"^{_IPV4}(/(3[0-2]|[12]?[0-9]))?$"},
    "ipvanyaddress": {"anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]},
    "name-email": {"format": "email", "pattern": _EMAIL_DOMAIN},
    "password": {},
    "path": {},
    **{f"uuid{version}": {"format": "uuid"} for version in range(1, 9)},
}


def add(json: Json, constraints: Json) -> None:
    """Adds keywords to a schema, and keeps those that it has."""
    for keyword, value in constraints.items():
        if json.setdefault(keyword, value) != value:
            json["allOf"] = [*json.get("allOf", []), {keyword: value}]


def has_bounds(core: Core) -> bool:
    return any(core.get(name) is not None for name in BOUNDS)


def string(core: Core, json: Json, config: Core) -> Gap:
    gap = None
    if "pattern" in core:
        engine = core.get("regex_engine", config.get("regex_engine"))
        rewritten = patterns.rewritten(core["pattern"], is_python=engine == "python-re")
        del json["pattern"]
        for pattern in rewritten.patterns:
            add(json, {"pattern": pattern})
        if not rewritten.is_sure:
            gap = "a pattern that Pydantic may read in another way"
    strips = core.get("strip_whitespace", config.get("str_strip_whitespace"))
    if strips and ("pattern" in json or json.get("minLength")):
        add(json, {"pattern": r"^(?!\p{White_Space})[\s\S]*(?<!\p{White_Space})$"})
    return gap


def binary(core: Core, json: Json, config: Core) -> Gap:
    encoding = config.get("val_json_bytes", "utf8")
    json.pop("format", None)
    if encoding == "utf8":
        # The bound counts bytes.
        if "maxLength" in json:
            add(json, {"pattern": r"^[\x00-\x7f]*$"})
        return None
    add(json, {"pattern": "^([0-9A-Fa-f]{2})*$"} if encoding == "hex" else FORMATS["base64url"])
    if json.pop("minLength", 0) | json.pop("maxLength", 0):
        return "the length of encoded bytes"
    return None


def floating(core: Core, json: Json, config: Core) -> Gap:
    step = core.get("multiple_of")
    if not step:
        return None
    is_exact = math.frexp(step)[0] == 0.5 or step == int(step)
    most = 10**_FLOAT_DIGITS if is_exact else _MAX_INEXACT_MULTIPLE
    low, high = core.get("ge", core.get("gt", -math.inf)), core.get("le", core.get("lt", math.inf))
    if low > most or high < -most:
        return "that a float so large passes Pydantic's inexact test of a multiple"
    if low < -most:
        json["minimum"] = -most
    if high > most:
        json["maximum"] = most
    if is_exact or -most <= low <= high <= most:
        return None
    return f"the multiples of a float beyond {most:,}, and leaves them out; a Decimal has them"


def decimal(core: Core, json: Json, config: Core) -> Gap:
    digits, places = core.get("max_digits"), core.get("decimal_places")
    whole = digits if digits is None or places is None else max(digits - places, 0)
    if digits is not None:
        places = digits if places is None else min(places, digits)
    step = None if core.get("multiple_of") is None else Decimal(str(core["multiple_of"]))

    number: Json = {"type": "number"}
    number |= {BOUNDS[name]: _plain(core[name]) for name in BOUNDS if core.get(name) is not None}
    if step is not None:
        # Only a number that survives the float is still a multiple.
        step_places = max(-int(step.normalize().as_tuple().exponent), 0)
        add(number, {"multipleOf": _plain(step), **_size(_FLOAT_DIGITS - step_places, None)})
    if digits is not None and "decimal_places" not in core:
        sizes = [_size(digits - after, after) for after in range(min(digits, _FLOAT_DIGITS) + 1)]
        number["anyOf"] = sizes
    else:
        add(number, _size(whole, places))
        if whole == 0:
            # Pydantic counts the zero as a digit before the point.
            number["not"] = {"const": 0}

    options = [number]
    # A pattern tells the multiples of a power of ten, and only a number those of another step.
    if step is None or (step <= 1 and step.normalize().as_tuple().digits == (1,)):
        if step is not None:
            places = step_places if places is None else min(places, step_places)
            most = max(_DECIMAL_DIGITS - step_places, 1)
            whole = most if whole is None else min(whole, most)
        bounds = numerals.within(core, numerals.number_above)
        numeral = numerals.decimal(whole, places, None if "decimal_places" in core else digits)
        options.append({"type": "string", "pattern": f"^{bounds}{numerals.SIGN}{numeral}$"})
    json.clear()
    json["anyOf"] = options
    return None


def _size(whole: int | None, places: int | None) -> Json:
    """The keywords for a number with at most so many digits before its point and after it."""
    keywords: Json = {}
    if places is not None:
        keywords["multipleOf"] = _plain(Decimal(1).scaleb(-places))
    if whole is not None:
        whole = min(max(whole, 0), _FLOAT_DIGITS)
        last_place = _FLOAT_DIGITS - whole if places is None else min(places, _FLOAT_DIGITS - whole)
        most = Decimal(1).scaleb(whole) - Decimal(1).scaleb(-last_place)
        keywords |= {"minimum": _plain(-most), "maximum": _plain(most)}
    return keywords


def _plain(number: Any) -> int | float:
    return int(number) if math.isfinite(number) and number == int(number) else float(number)


def date(core: Core, json: Json, config: Core) -> Gap:
    add(json, {"pattern": "^(?!0000)" + numerals.within(core, numerals.date_above)})
    if "now_op" in core:
        return f"that a date is in the {core['now_op']}"
    return None


def time(core: Core, json: Json, config: Core) -> Gap:
    """A time of day, or a date with one."""
    has_date = core["type"] == "datetime"
    zone = core.get("tz_constraint")
    if zone == "naive":
        del json["format"]
        add(json, {"pattern": f"^(?!0000){_DATE}T{_CLOCK}$" if has_date else f"^{_CLOCK}$"})
    else:
        add(json, {"pattern": "^(?!0000|.{17}60)" if has_date else "^(?!.{6}60)"})
    if has_bounds(core) or "now_op" in core or isinstance(zone, int):
        return "the bounds of a time"
    return None


def duration(core: Core, json: Json, config: Core) -> Gap:
    bounds = {name: core[name] for name in BOUNDS if core.get(name) is not None}
    if json.get("type") == "number":
        json |= {"minimum": -(10**9), "maximum": 10**9}
        add(json, {BOUNDS[name]: bound.total_seconds() for name, bound in bounds.items()})
        return None
    sign = "-?"
    if bounds.keys() & {"ge", "gt"}:
        sign = "(?=.*[1-9])" if "gt" in bounds else ""
    # The format has neither a sign nor fractions, and no limit.
    json.pop("format", None)
    add(json, {"pattern": f"^{sign}{_DURATION}$"})
    if any(name in ("le", "lt") or bound > timedelta() for name, bound in bounds.items()):
        return "the bounds of a duration"
    return None


def uuid(core: Core, json: Json, config: Core) -> Gap:
    if "version" in core:
        add(json, {"pattern": f"^.{{14}}{core['version']}.{{4}}[89ABab]"})
    return None


def url(core: Core, json: Json, config: Core) -> Gap:
    schemes = core.get("allowed_schemes")
    any_other = f"(?!({'|'.join([*_WEB_SCHEMES, 'file'])}):)[a-z][a-z0-9+.-]*"
    web = [scheme for scheme in schemes or _WEB_SCHEMES if scheme in _WEB_SCHEMES]
    others = [re.escape(scheme) for scheme in schemes or () if scheme not in (*web, "file")]
    other = "|".join(others) if schemes else any_other
    login = "([^/?#@:,]+(:[^/?#@,]+)?@)?"
    place = f"{login}{_HOST}({_PORT})?([/?#]|$)"
    options = []
    if web:
        options.append(f"({'|'.join(web)})://{place}")
    if other:
        options.append(f"({other})://{place}")
    if not core.get("host_required"):
        options += [f"({other}):[^/]"] if not schemes else []
        options += ["file:///"] if not schemes or "file" in schemes else []
    json["format"] = "uri"
    add(json, {"pattern": f"^({'|'.join(options)})"})
    return None


def shorten_url(json: Json) -> None:
    """Pydantic measures a URL after it has added a slash, and escaped quotes and a login."""
    if "maxLength" in json:
        json["maxLength"] -= 1
        add(json, {"pattern": "^[^'@]*$"})


def complex_number(core: Core, json: Json, config: Core) -> Gap:
    add(json, {"pattern": f"^-?{_NUMERAL}(j|[+-]{_NUMERAL}j)?$"})
    return None


def fraction(core: Core, json: Json, config: Core) -> Gap:
    if has_bounds(core):
        return "the bounds of a fraction"
    return None


def embedded_json(core: Core, json: Json, config: Core) -> Gap:
    return "the JSON inside a string"


NARROWERS = {
    "bytes": binary,
    "complex": complex_number,
    "date": date,
    "datetime": time,
    "decimal": decimal,
    "float": floating,
    "fraction": fraction,
    "json": embedded_json,
    "multi-host-url": url,
    "str": string,
    "time": time,
    "timedelta": duration,
    "url": url,
    "uuid": uuid,
}
