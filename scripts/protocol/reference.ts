// The protocol's schema as a page of the manual.
import { nameIn, type Protocol, type Schema } from '../../src/shared/protocol/schema/shapes.ts'

const HEAD = `# Protocol reference

Every call, notification and type of [the protocol](protocol.md). \`npm run protocol\` writes this page from [the JSON Schema](../src/shared/protocol/schema/protocol.json), which also has the limit on each parameter. A field with \`?\` may be absent. A call without an arrow gives \`null\`.`

/** Where an area's file name is not its title. */
const TITLES: Record<string, string> = { index: 'Connection', mcp: 'MCP' }

const BOUNDS = ['minimum', 'maximum', 'maxLength', 'pattern']

const code = (text: unknown) => `\`${text}\``
const literal = (value: unknown) => code(JSON.stringify(value))
const titleOf = (area: string) => TITLES[area] ?? area.replace(/^./, (it) => it.toUpperCase())
const membersOf = (schema: Schema) => schema.anyOf ?? (schema.oneOf as Schema[] | undefined)

function typeOf(schema: Schema): string {
  const name = nameIn(schema)
  if (name) return `[${name}](#${name.toLowerCase()})`
  if ('const' in schema) return literal(schema.const)
  if (schema.enum) return schema.enum.map(literal).join(' | ')
  if (schema.allOf) return schema.allOf.map(operand).join(' & ')
  if (schema.prefixItems) return `(${schema.prefixItems.map(typeOf).join(', ')})`
  if (schema.items) return `${operand(schema.items)}[]`
  if (schema.type === 'object') return `{ ${fieldsOf(schema).join(', ')} }`
  return membersOf(schema)?.map(typeOf).join(' | ') ?? [schema.type ?? 'any'].flat().join(' | ')
}

const operand = (schema: Schema) =>
  membersOf(schema) || schema.enum || schema.allOf ? `(${typeOf(schema)})` : typeOf(schema)

function fieldsOf({ properties = {}, required = [], additionalProperties }: Schema): string[] {
  const fields = Object.entries(properties).map(
    ([name, field]) => `${code(required.includes(name) ? name : `${name}?`)}: ${typeOf(field)}`,
  )
  return additionalProperties ? [...fields, `any key: ${typeOf(additionalProperties)}`] : fields
}

/** The comments on its fields, at any depth, as a list. */
function notesOn(schema: Schema, indent: string, path: string[] = []): string[] {
  const parts = [...(membersOf(schema) ?? []), ...(schema.allOf ?? []), schema.items || []].flat()
  return [
    ...parts.flatMap((part) => notesOn(part, indent, path)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
      ...(field.description
        ? [`${indent}- ${code([...path, name].join('.'))}: ${field.description}`]
        : []),
      ...notesOn(field, indent, [...path, name]),
    ]),
  ]
}

const item = (line: string, description: string | undefined, ...inner: Schema[]) =>
  [
    `- ${line}${description ? `. ${description}` : ''}`,
    ...inner.flatMap((schema) => notesOn(schema, '  ')),
  ].join('\n')

const isOfObjects = (schema: Schema) =>
  membersOf(schema)?.some((member) => member.properties || member.allOf || member.description)

/** An object has a line for each field, and a union of objects for each member. */
function bodyOf(schema: Schema): string[] {
  if (schema.allOf?.some((part) => !part.$ref)) {
    return schema.allOf.flatMap((part, at) => [at ? 'And:' : '', ...bodyOf(part)])
  }
  if (isOfObjects(schema)) {
    const members = membersOf(schema)?.map((it) => item(typeOf(it), it.description, it))
    return ['One of:', members?.join('\n') ?? '']
  }
  if (schema.properties) {
    const fields = Object.values(schema.properties)
    const lines = fieldsOf(schema).map((it, at) =>
      item(it, fields[at]?.description, fields[at] ?? {}),
    )
    return [lines.join('\n')]
  }
  const bounds = BOUNDS.filter((it) => it in schema).map((it) => `${it} ${code(schema[it])}`)
  return [[typeOf(schema), ...bounds].join(', ')]
}

export function referenceOf({ calls, notifications, $defs }: Protocol): string {
  const areas = [...Map.groupBy(Object.entries(calls), ([, { area }]) => titleOf(area))]
  const callItem = ([name, { params, result, description }]: [
    string,
    Protocol['calls'][string],
  ]) => {
    const line = `**${name}**(${fieldsOf(params).join(', ')})${result ? ` → ${typeOf(result)}` : ''}`
    return item(line, description, params, result ?? {})
  }
  const paragraphs = [
    HEAD,
    '## Calls',
    ...areas.flatMap(([title, its]) => [`### ${title}: calls`, its.map(callItem).join('\n')]),
    '## Notifications',
    Object.entries(notifications)
      .map(([name, schema]) => item(`**${name}**: ${typeOf(schema)}`, schema.description, schema))
      .join('\n'),
    '## Types',
    ...Object.entries($defs).flatMap(([name, schema]) => [
      `### ${name}`,
      schema.description,
      ...bodyOf(schema),
    ]),
  ]
  return `${paragraphs.filter(Boolean).join('\n\n').replaceAll('And:\n\nOne of:', 'And one of:')}\n`
}
