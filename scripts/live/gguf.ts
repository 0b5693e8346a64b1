/** Repacks a bfloat16 SmolLM2 checkpoint as GGUF, which spares the live test Python and PyTorch. */

import { readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'

const ALIGNMENT = 32
const VALUE = { u32: 4, i32: 5, f32: 6, string: 8, array: 9 }
const TENSOR = { f32: 0, bf16: 30 }
const TOKEN = { normal: 1, control: 3 }

const TENSOR_NAMES = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  q_proj: 'attn_q',
  k_proj: 'attn_k',
  v_proj: 'attn_v',
  o_proj: 'attn_output',
  gate_proj: 'ffn_gate',
  up_proj: 'ffn_up',
  down_proj: 'ffn_down',
}

const encode = {
  u32: (value) => Buffer.from(Uint32Array.of(value).buffer),
  i32: (value) => Buffer.from(Int32Array.of(value).buffer),
  f32: (value) => Buffer.from(Float32Array.of(value).buffer),
  u64: (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer),
  string: (text) => Buffer.concat([encode.u64(Buffer.byteLength(text)), Buffer.from(text)]),
}

const padding = (length) => Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT)

function field([key, type, value]) {
  const body = Array.isArray(value)
    ? [VALUE.array, VALUE[type]]
        .map(encode.u32)
        .concat(encode.u64(value.length), value.map(encode[type]))
    : [encode.u32(VALUE[type]), encode[type](value)]
  return Buffer.concat([encode.string(key), ...body])
}

function metadataOf(config, { model, added_tokens: added }, { chat_template: template }) {
  const tokens = []
  for (const [token, id] of Object.entries(model.vocab)) tokens[id] = token
  const control = new Set(added.map(({ id }) => id))
  const kinds = tokens.map((_, id) => (control.has(id) ? TOKEN.control : TOKEN.normal))
  return [
    ['general.architecture', 'string', 'llama'],
    ['llama.block_count', 'u32', config.num_hidden_layers],
    ['llama.context_length', 'u32', config.max_position_embeddings],
    ['llama.embedding_length', 'u32', config.hidden_size],
    ['llama.feed_forward_length', 'u32', config.intermediate_size],
    ['llama.attention.head_count', 'u32', config.num_attention_heads],
    ['llama.attention.head_count_kv', 'u32', config.num_key_value_heads],
    ['llama.attention.layer_norm_rms_epsilon', 'f32', config.rms_norm_eps],
    ['llama.rope.freq_base', 'f32', config.rope_theta],
    ['tokenizer.ggml.model', 'string', 'gpt2'],
    ['tokenizer.ggml.pre', 'string', 'smollm'],
    ['tokenizer.ggml.tokens', 'string', tokens],
    ['tokenizer.ggml.token_type', 'i32', kinds],
    ['tokenizer.ggml.merges', 'string', model.merges.map((pair) => [pair].flat().join(' '))],
    ['tokenizer.ggml.bos_token_id', 'u32', config.bos_token_id],
    ['tokenizer.ggml.eos_token_id', 'u32', config.eos_token_id],
    ['tokenizer.chat_template', 'string', template],
  ]
}

/** Transformers keeps each head's rotary pairs in two halves; llama.cpp wants them side by side. */
function interleaveRows(data, rows, headSize) {
  const rowBytes = data.length / rows
  const reordered = Array.from({ length: rows }, (_, row) => {
    const inHead = row % headSize
    const from = row - inHead + (inHead % 2) * (headSize / 2) + Math.floor(inHead / 2)
    return data.subarray(from * rowBytes, (from + 1) * rowBytes)
  })
  return Buffer.concat(reordered)
}

function widen(data) {
  const values = Uint32Array.from(
    { length: data.length / 2 },
    (_, at) => data.readUInt16LE(at * 2) << 16,
  )
  return Buffer.from(values.buffer)
}

function tensorsOf(file, config) {
  const start = 8 + Number(file.readBigUInt64LE(0))
  const { __metadata__: _notes, ...index } = JSON.parse(file.toString('utf8', 8, start))
  const headSize = config.hidden_size / config.num_attention_heads
  return Object.entries(index).map(
    ([
      key,
      {
        shape,
        data_offsets: [from, to],
      },
    ]) => {
      const layer = /layers\.(\d+)/.exec(key)?.[1]
      const part = key.split('.').at(-2)
      const name = `${layer ? `blk.${layer}.` : ''}${TENSOR_NAMES[part]}.weight`
      const data = file.subarray(start + from, start + to)
      if (shape.length === 1) return { name, shape, type: TENSOR.f32, data: widen(data) }
      const isRotary = part === 'q_proj' || part === 'k_proj'
      const ordered = isRotary ? interleaveRows(data, shape[0], headSize) : data
      return { name, shape, type: TENSOR.bf16, data: ordered }
    },
  )
}

export async function writeGguf(checkpoint, target) {
  const read = (name) => readFileSync(join(checkpoint, name))
  const [config, tokenizer, tokenizerConfig] = ['config', 'tokenizer', 'tokenizer_config'].map(
    (name) => JSON.parse(read(`${name}.json`)),
  )
  const metadata = metadataOf(config, tokenizer, tokenizerConfig)
  const tensors = tensorsOf(read('model.safetensors'), config)

  const head = [Buffer.from('GGUF'), encode.u32(3), encode.u64(tensors.length)]
  head.push(encode.u64(metadata.length), ...metadata.map(field))
  let offset = 0
  for (const { name, shape, type, data } of tensors) {
    head.push(encode.string(name), encode.u32(shape.length), ...shape.toReversed().map(encode.u64))
    head.push(encode.u32(type), encode.u64(offset))
    offset += data.length + padding(data.length).length
  }
  const parts = [Buffer.concat(head), ...tensors.map(({ data }) => data)]
  await writeFile(
    target,
    parts.flatMap((part) => [part, padding(part.length)]),
  )
}
