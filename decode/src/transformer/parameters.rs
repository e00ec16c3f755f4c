//! The weights of a model, by their part in it.
//!
//! They are read as tensors. `M` and `V` are the types of a matrix and of a vector, so that each
//! network can keep them in its own layout.

use candle_core::{Result, Tensor};

use super::config::Config;
use super::matrix::{Linear, Matrix};
use super::weights::{TensorName, Weights};

pub(super) struct Parameters<M, V> {
    pub(super) embedding: M,
    pub(super) layers: Vec<Layer<M, V>>,
    pub(super) final_norm: V,
    /// `None` if the embedding stands in for it.
    output: Option<M>,
}

/// The weights of one layer.
pub(super) struct Layer<M, V> {
    pub(super) attention_norm: V,
    pub(super) query: Linear<M, V>,
    pub(super) key: Linear<M, V>,
    pub(super) value: Linear<M, V>,
    /// Only Qwen 3 normalises each head's queries and keys.
    pub(super) query_norm: Option<V>,
    pub(super) key_norm: Option<V>,
    pub(super) attention_output: Linear<M, V>,

    pub(super) feed_forward_norm: V,
    pub(super) gate: Linear<M, V>,
    pub(super) up: Linear<M, V>,
    pub(super) down: Linear<M, V>,
}

impl<M, V> Parameters<M, V> {
    /// The matrix that turns the last layer's states into logits.
    pub(super) fn output(&self) -> &M {
        self.output.as_ref().unwrap_or(&self.embedding)
    }

    /// Every matrix that a pass multiplies by.
    pub(super) fn matrices(&self) -> impl Iterator<Item = &M> {
        let linears = self.layers.iter().flat_map(|layer| {
            let Layer { query, key, value, attention_output, gate, up, down, .. } = layer;
            [query, key, value, attention_output, gate, up, down]
        });
        linears.map(|linear| &linear.matrix).chain([self.output()])
    }
}

impl Parameters<Matrix, Tensor> {
    pub(super) fn take(config: &Config, mut weights: Weights) -> Result<Self> {
        let hidden = config.hidden_size;
        let embedding_name = TensorName::new("model.embed_tokens", "token_embd");
        let embedding = weights.take_matrix(&embedding_name, None, hidden)?;

        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(Layer::take(index, config, &mut weights)?);
        }

        let final_norm =
            weights.take_norm(&TensorName::new("model.norm", "output_norm"), hidden)?;
        let output_name = TensorName::new("lm_head", "output");
        let mut output = None;
        if !config.may_tie_embedding || weights.has(&output_name) {
            output = Some(weights.take_matrix(&output_name, None, hidden)?);
        }
        weights.check_all_taken()?;
        Ok(Self { embedding, layers, final_norm, output })
    }

    /// Changes the layout of every weight. Each tensor is freed as soon as it has been converted.
    pub(super) fn convert<M, V>(
        self,
        matrix: &impl Fn(Matrix) -> Result<M>,
        vector: &impl Fn(Tensor) -> Result<V>,
    ) -> Result<Parameters<M, V>> {
        let linear = |linear: Linear<Matrix, Tensor>| -> Result<_> {
            let bias = linear.bias.map(vector).transpose()?;
            Ok(Linear { matrix: matrix(linear.matrix)?, bias })
        };
        let mut layers = Vec::new();
        for layer in self.layers {
            layers.push(Layer {
                attention_norm: vector(layer.attention_norm)?,
                query: linear(layer.query)?,
                key: linear(layer.key)?,
                value: linear(layer.value)?,
                query_norm: layer.query_norm.map(vector).transpose()?,
                key_norm: layer.key_norm.map(vector).transpose()?,
                attention_output: linear(layer.attention_output)?,
                feed_forward_norm: vector(layer.feed_forward_norm)?,
                gate: linear(layer.gate)?,
                up: linear(layer.up)?,
                down: linear(layer.down)?,
            });
        }
        Ok(Parameters {
            embedding: matrix(self.embedding)?,
            layers,
            final_norm: vector(self.final_norm)?,
            output: self.output.map(matrix).transpose()?,
        })
    }
}

impl Layer<Matrix, Tensor> {
    fn take(index: usize, config: &Config, weights: &mut Weights) -> Result<Self> {
        let name = |safetensors, gguf| TensorName::in_layer(index, safetensors, gguf);
        let Config { hidden_size: hidden, head_size, .. } = *config;
        let query_width = config.heads * head_size;
        let key_width = config.key_value_heads * head_size;

        let query_norm =
            weights.take_optional_norm(&name("self_attn.q_norm", "attn_q_norm"), head_size)?;
        let key_norm =
            weights.take_optional_norm(&name("self_attn.k_norm", "attn_k_norm"), head_size)?;
        // The gate's own shape gives the width of the feed-forward network.
        let gate = weights.take_linear(&name("mlp.gate_proj", "ffn_gate"), None, hidden)?;
        let inner_width = gate.matrix.outputs();

        let attention_norm = weights.take_norm(&name("input_layernorm", "attn_norm"), hidden)?;
        let mut linear = |name, outputs, inputs| weights.take_linear(&name, Some(outputs), inputs);
        let query = linear(name("self_attn.q_proj", "attn_q"), query_width, hidden)?;
        let key = linear(name("self_attn.k_proj", "attn_k"), key_width, hidden)?;
        let value = linear(name("self_attn.v_proj", "attn_v"), key_width, hidden)?;
        let attention_output =
            linear(name("self_attn.o_proj", "attn_output"), hidden, query_width)?;

        let feed_forward_norm =
            weights.take_norm(&name("post_attention_layernorm", "ffn_norm"), hidden)?;
        let up = weights.take_linear(&name("mlp.up_proj", "ffn_up"), Some(inner_width), hidden)?;
        let down =
            weights.take_linear(&name("mlp.down_proj", "ffn_down"), Some(hidden), inner_width)?;

        Ok(Self {
            attention_norm,
            query,
            key,
            value,
            query_norm,
            key_norm,
            attention_output,
            feed_forward_norm,
            gate,
            up,
            down,
        })
    }
}
