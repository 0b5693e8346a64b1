/** Signatures that are bound to the conversation before them, and the check that requests only grow. */

import { createHash, hash } from 'node:crypto'

export const isThought = (block) => ['thinking', 'redacted_thinking'].includes(block.type)

export const blocksOf = (content) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])

/** Key order, null fields and cache markers are no part of the content. */
function canonical(value) {
  return JSON.stringify(value, (_key, inner) => {
    if (inner === null || typeof inner !== 'object' || Array.isArray(inner)) return inner
    const fields = Object.entries(inner).filter(([key, v]) => key !== 'cache_control' && v !== null)
    return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)))
  })
}

const setupOf = (body) => canonical([blocksOf(body.system), body.tools ?? []])

export const flatten = (messages) =>
  messages.flatMap(({ role, content }, message) =>
    blocksOf(content).map((block, index) => ({ role, block, message, index })),
  )

const digest = (text) => hash('sha256', text).slice(0, 16)
const sealOf = (block) => (block.type === 'thinking' ? block.signature : block.data)

/** Follows a conversation block by block. A server with another `secret` takes none of its seals. */
function openChain(body, secret) {
  const prefix = createHash('sha256').update(setupOf(body))
  const prefixDigest = () => prefix.copy().digest('hex').slice(0, 16)
  const proof = (block, claims) => digest(secret + (block.thinking ?? '') + claims.join())
  let previous = 'none'
  let adjacent = false
  return {
    add(role, block) {
      if (block.type === 'text' && block.text === '') return
      adjacent = isThought(block)
      if (adjacent) previous = digest(sealOf(block) ?? '')
      else prefix.update(role + canonical(block))
    },
    seal(block) {
      const claims = [prefixDigest(), previous, adjacent ? 'adjacent' : 'apart']
      return [...claims, proof(block, claims)].join('.')
    },
    /** The oldest or the newest thinking may be left out, but none between. */
    verify(block) {
      const claims = String(sealOf(block)).split('.')
      if (claims.pop() !== proof(block, claims)) return 'forged'
      const [before, predecessor, spacing] = claims
      const follows = previous === 'none' ? spacing === 'apart' : predecessor === previous
      return before === prefixDigest() && follows ? 'valid' : 'unbound'
    },
  }
}

/** Gives a function that takes the reply's blocks in order, and returns each with its signature. */
export function signer(body, secret = '') {
  const chain = openChain(body, secret)
  for (const { role, block } of flatten(body.messages)) chain.add(role, block)
  return (block) => {
    const field = block.type === 'thinking' ? 'signature' : 'data'
    const signed = isThought(block) ? { ...block, [field]: chain.seal(block) } : block
    chain.add('assistant', signed)
    return signed
  }
}

/** The first thinking block that is `forged` or `unbound`, with its place. */
export function firstBadThought(body, secret = '') {
  const blocks = flatten(body.messages)
  if (!blocks.some(({ block }) => isThought(block))) return null
  const chain = openChain(body, secret)
  for (const item of blocks) {
    const verdict = isThought(item.block) ? chain.verify(item.block) : 'valid'
    if (verdict !== 'valid') return { ...item, verdict }
    chain.add(item.role, item.block)
  }
  return null
}

/** Null if `after` keeps everything up to the last assistant block of `before`; else what changed. */
export function changedPrefix(before, after) {
  if (setupOf(before) !== setupOf(after)) return 'the system prompt or the tools changed'
  const [sent, next] = [flatten(before.messages), flatten(after.messages)]
  const fixed = sent.slice(0, sent.findLastIndex(({ role }) => role === 'assistant') + 1)
  const show = (item) => (item ? `${item.role} ${canonical(item.block)}` : 'nothing')
  const at = fixed.findIndex((item, index) => show(item) !== show(next[index]))
  if (at === -1) return null
  return `block ${at} was ${show(sent[at]).slice(0, 300)} and is ${show(next[at]).slice(0, 300)}`
}
