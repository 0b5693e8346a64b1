/**
 * Makes checks of `protocol.json`. Unlike `z.fromJSONSchema`, they drop unknown fields, and go
 * straight to a union's member by its tag, which is quick and lets a refusal name the field.
 */

import * as z from 'zod'
import { nameIn, type Protocol, type Schema, tagsOf, variantsOf } from './shapes.ts'

/** Changes the check of a named type. `kinds` are the values of its field `type`. */
export type Amendment = (
  declared: z.ZodType,
  context: { kinds: unknown[]; named: (name: string) => z.ZodType },
) => z.ZodType

export function createCompiler(
  definitions: Protocol['$defs'],
  amendments: Record<string, Amendment>,
) {
  const checks = new Map<string, z.ZodType>()

  /** Built at first use, since a command meets few of the types. */
  function named(name: string): z.ZodType {
    const check = checks.get(name) ?? z.lazy(() => define(name))
    checks.set(name, check)
    return check
  }

  function define(name: string): z.ZodType {
    const schema = definitions[name] as Schema
    const amend = amendments[name]
    if (!amend) return compile(schema)
    // A member that takes any kind would let a known one through unchecked.
    const variants = variantsOf(schema, definitions).filter((it) => !it.additionalProperties)
    const kinds = variants.flatMap((variant) => tagsOf(variant, 'type'))
    return amend(unionOf(variants), { kinds, named })
  }

  function compile(schema: Schema): z.ZodType {
    const name = nameIn(schema)
    if (name) return named(name)
    const [first, second, third] = schema.anyOf ?? []
    if (first && second && !third) {
      if (second.type === 'null') return compile(first).nullable()
      if (first.type === 'null') return compile(second).nullable()
    }
    if (schema.anyOf || schema.allOf) return unionOf(variantsOf(schema, definitions))
    if (schema.type === 'object') return objectOf(schema)
    if (schema.items) return z.array(compile(schema.items))
    return z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema)
  }

  function objectOf({ properties = {}, required = [], additionalProperties }: Schema): z.ZodType {
    const fields = Object.entries(properties).map(([name, field]) => {
      const check = compile(field)
      // What may be anything may be undefined, which JSON leaves out.
      const isNeeded =
        required.includes(name) && Object.keys(field).some((it) => it !== 'description')
      return [name, isNeeded ? check : check.optional()]
    })
    const object = z.object(Object.fromEntries(fields))
    return additionalProperties ? object.catchall(compile(additionalProperties)) : object
  }

  function unionOf(variants: Schema[]): z.ZodType {
    const [first] = variants
    if (first && variants.length === 1) return compile(first)
    for (const field of first?.required ?? []) {
      const options = groupsBy(field, variants)?.map(unionOf)
      if (options?.every(isTagged)) return z.discriminatedUnion(field, options as [Tagged])
    }
    // The first that fits wins, and would drop the fields of a larger one.
    const size = ({ required = [] }: Schema) => required.length
    return z.union(variants.toSorted((a, b) => size(b) - size(a)).map(compile))
  }

  return compile
}

type Tagged = z.ZodObject | z.ZodDiscriminatedUnion

const isTagged = (check: z.ZodType): check is Tagged =>
  check instanceof z.ZodObject || check instanceof z.ZodDiscriminatedUnion

/** Null unless each value of `field` leads to one group, and there are several. */
function groupsBy(field: string, variants: Schema[]): Schema[][] | null {
  const groups = Map.groupBy(variants, (variant) => JSON.stringify(tagsOf(variant, field)))
  const tags = [...groups.keys()].flatMap((key) => JSON.parse(key))
  const divides = groups.size > 1 && !groups.has('[]') && new Set(tags).size === tags.length
  return divides ? [...groups.values()] : null
}
