// Writes the protocol's schema and its reference. With --check, fails unless both are current.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describeProtocol, ROOT } from './describe.ts'
import { referenceOf } from './reference.ts'

/** A line for each part of a call and each field of a type, so that a diff shows what changed. */
function toJson(value: unknown, indent = ''): string {
  const line = JSON.stringify(value)
  if (line.length <= 140 || typeof value !== 'object' || !value) return line
  const isList = Array.isArray(value)
  const inner = `${indent}  `
  const lines = Object.entries(value).map(
    ([key, each]) => `${inner}${isList ? '' : `${JSON.stringify(key)}: `}${toJson(each, inner)}`,
  )
  return `${isList ? '[' : '{'}\n${lines.join(',\n')}\n${indent}${isList ? ']' : '}'}`
}

const protocol = describeProtocol()
const $schema = 'https://json-schema.org/draft/2020-12/schema'
const files = {
  'src/shared/protocol/schema/protocol.json': `${toJson({ $schema, ...protocol })}\n`,
  'docs/protocol-reference.md': referenceOf(protocol),
}

for (const [file, content] of Object.entries(files)) {
  if (!process.argv.includes('--check')) writeFileSync(join(ROOT, file), content)
  else if (readFileSync(join(ROOT, file), 'utf8') !== content) {
    console.error(`${file} is out of date: run \`npm run protocol\`, and commit what it writes.`)
    process.exitCode = 1
  }
}
