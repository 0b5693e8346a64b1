// The whole protocol as JSON Schema: parameters from zod, and all else from the types.
import { basename, join } from 'node:path'
import type { Node, TypeNode } from 'typescript/ast'
import * as is from 'typescript/ast/is'
import { API, type Checker, type Symbol } from 'typescript/sync'
import * as z from 'zod'
import { settingsSchema } from '../../src/shared/model/settings.ts'
import {
  base64,
  type Calls,
  id,
  json,
  path,
  position,
  text,
} from '../../src/shared/protocol/call.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { engineCalls } from '../../src/shared/protocol/index.ts'
import type { CallSchema, Protocol, Schema } from '../../src/shared/protocol/schema/shapes.ts'
import { sessionOptions } from '../../src/shared/protocol/sessions.ts'
import { createTypeReader, described } from './from-types.ts'

export const ROOT = join(import.meta.dirname, '../..')

/** Those of zod's schemas that are given once, under a name. */
const NAMED = {
  Base64: base64,
  Id: id,
  Path: path,
  Position: position,
  Text: text,
  Json: json,
  AnswerToGive: engineCalls.answer.shape.answer,
  ChangesToCommit: engineCalls.writeCommitMessage.shape.changes,
  CommitChoice: engineCalls.commitFiles.shape.choice.unwrap(),
  MessageToSend: engineCalls.send.shape.message,
  PointToRewindTo: engineCalls.rewind.shape.point,
  ReviewScope: engineCalls.listChanges.shape.scope,
  RewindChoice: engineCalls.rewind.shape.choice,
  OptionsToSet: sessionOptions,
  Settings: settingsSchema,
}

function fromZod() {
  const metadata = z.registry<{ id: string }>()
  for (const [name, schema] of Object.entries(NAMED)) metadata.add(schema, { id: name })
  const calls = Object.entries(engineCalls as Calls)
  const shapes = Object.fromEntries(calls.map(([name, { shape }]) => [name, z.strictObject(shape)]))
  const { properties, $defs } = z.toJSONSchema(z.object({ ...shapes, settingsSchema }), {
    io: 'input',
    metadata,
    // Such a bound is zod's own, on every integer.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
    },
  })
  return { params: properties as Record<string, Schema>, $defs: $defs as Record<string, Schema> }
}

/** The `T` of `call(…).returns<T>()`. */
function resultNodeOf(declaration: Node | undefined): TypeNode | undefined {
  const value = declaration && is.isPropertyAssignment(declaration) && declaration.initializer
  return value && is.isCallExpression(value) ? value.typeArguments?.[0] : undefined
}

function withComments(params: Schema, call: Symbol, checker: Checker): Schema {
  const shape = checker.getTypeOfPropertyOfType(checker.getTypeOfSymbol(call), 'shape')
  const fields = Object.entries(params.properties ?? {}).map(([name, field]) => [
    name,
    described(field, shape?.getProperty(name)?.getDocumentationComment(checker)),
  ])
  return { ...params, properties: Object.fromEntries(fields) }
}

const sorted = <Value>(record: Record<string, Value>) =>
  Object.fromEntries(Object.entries(record).toSorted(([a], [b]) => (a < b ? -1 : 1)))

export function describeProtocol(): Protocol {
  using api = new API({ cwd: ROOT })
  const fileOf = (name: string) => join(ROOT, 'src/shared/protocol', name)
  const { options } = api.parseConfigFile(join(ROOT, 'tsconfig.json'))
  const program = api.createProgram([fileOf('index.ts'), fileOf('events.ts')], {
    ...options,
    types: [],
  })
  const { checker } = program.getProject()
  function exported(file: string, name: string): Symbol {
    const module = checker.getSymbolOfSourceFile(fileOf(file))
    const symbol = module && checker.getMemberInModuleExports(module, name)
    if (!symbol) throw new Error(`${file} does not export ${name}.`)
    return symbol
  }

  const { params, $defs } = fromZod()
  const types = createTypeReader(checker, $defs)
  const table = checker.getTypeOfSymbol(exported('index.ts', 'engineCalls'))

  function describeCall(name: string, hasResult: boolean): CallSchema {
    const call = table.getProperty(name) as Symbol
    const [declaration] = call.declarations
    const result = resultNodeOf(declaration?.resolve())
    if (hasResult && !result) throw new Error(`Declare ${name} as call(…).returns<Result>().`)
    const schema = {
      area: basename(declaration?.path ?? '', '.ts'),
      params: withComments(params[name] as Schema, call, checker),
      ...(result && { result: types.ofNode(result) }),
    }
    return described(schema, call.getDocumentationComment(checker))
  }

  const calls = Object.entries(engineCalls).map(([name, { hasResult }]) => [
    name,
    describeCall(name, hasResult),
  ])
  const notifications = checker
    .getDeclaredTypeOfSymbol(exported('events.ts', 'Notifications'))
    .getProperties()
    .map((field) => [field.name, types.ofField(field)])
  return {
    version: PROTOCOL_VERSION,
    calls: Object.fromEntries(calls),
    notifications: Object.fromEntries(notifications),
    $defs: sorted($defs),
  }
}
