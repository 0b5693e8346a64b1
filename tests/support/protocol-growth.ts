/** Where one schema of the protocol breaks the rules in docs/protocol.md against an earlier one. */

import { isDeepStrictEqual } from 'node:util'
import { nameIn, tagsOf, variantsOf } from '../../src/shared/protocol/schema/shapes.ts'
import { STAND_INS } from '../../src/shared/protocol/schema/stand-ins.ts'

const UPPER = ['maximum', 'maxLength', 'maxItems']
const LOWER = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems']
const EXACT = ['type', 'const', 'pattern', 'format', 'prefixItems']

/** A variant for each literal and each tag, so that it makes no difference how they are grouped. */
function membersOf(schema, { $defs }) {
  const split = (variant) => {
    if (variant.oneOf) return variant.oneOf.flatMap(split)
    if (variant.enum) return variant.enum.map((value) => ({ const: value }))
    return 'const' in variant ? [{ const: variant.const }] : [variant]
  }
  return variantsOf(schema, $defs).flatMap(split)
}

const sharesTags = (a, b) =>
  (a.required ?? []).every((field) => {
    const [ours, theirs] = [tagsOf(a, field), tagsOf(b, field)]
    return ours.length === 0 || ours.some((tag) => theirs.includes(tag))
  })

export function breachesOf(released, current) {
  const compared = new Map()

  /** Each pair once, which also ends the walk through a type that holds itself. */
  function compare(before, after, path, isSent) {
    const key = JSON.stringify([before, after, isSent])
    if (!compared.has(key)) {
      compared.set(key, []).set(key, compareUnion(before, after, path, isSent))
    }
    return compared.get(key)
  }

  /** What a client sends may widen. What it is sent may not, but for the types with a stand-in. */
  function compareUnion(before, after, path, isSent) {
    const hasStandIn = (schema) => Object.hasOwn(STAND_INS, nameIn(schema))
    const mayGain = isSent || (before.anyOf ?? [before]).some(hasStandIn)
    const [earlier, later] = [membersOf(before, released), membersOf(after, current)]
    const heirs = new Set()
    const breaches = earlier.flatMap((member) => {
      const [closest] = later
        .filter((heir) => later.length === 1 || sharesTags(member, heir))
        .map((heir) => ({ heir, found: compareMember(member, heir, path, isSent, mayGain) }))
        .toSorted((a, b) => a.found.length - b.found.length)
      heirs.add(closest?.heir)
      return closest?.found ?? [`${path} has lost a kind`]
    })
    const hasGained = later.some((member) => !heirs.has(member))
    return hasGained && !mayGain ? [...breaches, `${path} has a new kind`] : breaches
  }

  function compareMember(before, after, path, isSent, mayGain) {
    const mayWiden = (bound, sign) =>
      isSent && (!(bound in after) || sign * (after[bound] - before[bound]) >= 0)
    const changed = [
      ...EXACT,
      ...UPPER.filter((bound) => !mayWiden(bound, 1)),
      ...LOWER.filter((bound) => !mayWiden(bound, -1)),
    ].filter((keyword) => !isDeepStrictEqual(before[keyword], after[keyword]))
    if (changed.length > 0) return [`${path} has another ${changed[0]}`]

    const { properties: had = {}, required: needed = [] } = before
    const { properties: has = {}, required: needs = [] } = after
    const inner = (keyword) =>
      before[keyword] ? compare(before[keyword], after[keyword] || {}, `${path}[]`, isSent) : []
    return [
      ...needs.filter((it) => !needed.includes(it)).map((it) => `${path}.${it} must be optional`),
      ...Object.keys(had).flatMap((field) => {
        const where = `${path}.${field}`
        if (!has[field]) return `${where} is gone`
        if (!isSent && needed.includes(field) && !needs.includes(field)) return `${where} is needed`
        const isKind = mayGain && ['type', 'kind', 'reason'].includes(field)
        return compare(
          had[field],
          has[field],
          where,
          isSent || (isKind && tagsOf(before, field).length > 0),
        )
      }),
      ...inner('items'),
      ...inner('additionalProperties'),
    ]
  }

  const calls = Object.entries(released.calls).flatMap(([name, { params, result }]) => {
    const call = current.calls[name]
    if (!call || Boolean(result) !== Boolean(call.result)) {
      return `${name} is gone, or gives another thing`
    }
    return [
      ...compare(params, call.params, `${name}()`, true),
      ...(result ? compare(result, call.result, name, false) : []),
    ]
  })
  const notifications = Object.entries(released.notifications).flatMap(([name, schema]) =>
    compare(schema, current.notifications[name] ?? {}, name, false),
  )
  return [...calls, ...notifications]
}
