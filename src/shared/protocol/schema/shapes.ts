/** The form of `protocol.json`, which `npm run protocol` writes, and how to read a union in it. */

/** The part of JSON Schema that the file uses. */
export interface Schema {
  $ref?: string
  description?: string
  type?: string
  const?: unknown
  enum?: unknown[]
  anyOf?: Schema[]
  allOf?: Schema[]
  items?: Schema | false
  prefixItems?: Schema[]
  properties?: Record<string, Schema>
  required?: string[]
  additionalProperties?: Schema | false
  [bound: string]: unknown
}

export interface CallSchema {
  /** The file of `shared/protocol` that declares it. */
  area: string
  description?: string
  params: Schema
  /** Absent where it gives nothing. */
  result?: Schema
}

export interface Protocol {
  version: number
  calls: Record<string, CallSchema>
  notifications: Record<string, Schema>
  $defs: Record<string, Schema>
}

const DEFINITIONS = '#/$defs/'

export const refTo = (name: string): Schema => ({ $ref: DEFINITIONS + name })

export const nameIn = ({ $ref }: Schema): string | undefined => $ref?.slice(DEFINITIONS.length)

/** All that a value can be, with each name looked up and each intersection multiplied out. */
export function variantsOf(schema: Schema, definitions: Protocol['$defs']): Schema[] {
  const named = definitions[nameIn(schema) ?? '']
  if (named) return variantsOf(named, definitions)
  if (schema.anyOf) return schema.anyOf.flatMap((each) => variantsOf(each, definitions))
  if (!schema.allOf) return [schema]
  return schema.allOf
    .map((part) => variantsOf(part, definitions))
    .reduce((left, right) => left.flatMap((a) => right.map((b) => bothOf(a, b))))
}

const bothOf = (a: Schema, b: Schema): Schema => ({
  type: 'object',
  properties: { ...a.properties, ...b.properties },
  required: [...(a.required ?? []), ...(b.required ?? [])],
})

/** The values that `field` must have one of, which tell this variant from others. */
export function tagsOf({ properties, required }: Schema, field: string): unknown[] {
  const tag = required?.includes(field) ? properties?.[field] : undefined
  return tag?.enum ?? (tag && 'const' in tag ? [tag.const] : [])
}
