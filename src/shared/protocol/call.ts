/** How a call is declared and checked. Its parameters have names, and they and its result are JSON. */

import * as z from 'zod'
import { UserError } from '../errors.ts'
import { base64Length, INPUT_LIMITS } from '../input-limits.ts'
import { oneLine } from '../text.ts'

export interface Call<Shape extends z.ZodRawShape = z.ZodRawShape, Result = unknown> {
  shape: Shape
  hasResult: boolean
  /** Carries the type only. */
  result?: Result
}

export type Calls = Record<string, Call>

/** `call({ sessionId: id })` gives nothing; add `.returns<T>()` for a result. */
export function call<Shape extends z.ZodRawShape = Record<never, never>>(shape = {} as Shape) {
  const silent: Call<Shape, void> = { shape, hasResult: false }
  return { ...silent, returns: <Result>(): Call<Shape, Result> => ({ shape, hasResult: true }) }
}

/** As a client passes them. */
export type ParamsOf<C extends Call> = z.input<z.ZodObject<C['shape']>>
export type ResultOf<C> = C extends Call<z.ZodRawShape, infer Result> ? Result : never

type Returned<Result> = [Result] extends [void] ? unknown : Result | Promise<Result>

/** A function for each call, which is given the checked parameters. */
export type Handlers<Table extends Calls> = {
  [Name in keyof Table]: (
    params: z.output<z.ZodObject<Table[Name]['shape']>>,
  ) => Returned<ResultOf<Table[Name]>>
}

/** Checks a call as it came from outside, and hands it to its handler. */
export async function dispatch<Table extends Calls>(
  table: Table,
  handlers: Handlers<Table>,
  name: string,
  params: unknown = {},
): Promise<unknown> {
  const declared = Object.hasOwn(table, name) ? table[name] : undefined
  if (!declared) {
    throw new UserError(`There is no call "${oneLine(name, 100)}".`, { code: 'unknown_call' })
  }
  // Compiling a check costs more than it saves on so few fields.
  const { data, error } = schemaOf(declared).safeParse(params, { jitless: true })
  if (error) {
    const [issue] = error.issues
    const where = [name, ...(issue?.path ?? [])].join('.')
    throw new UserError(`That was refused (${where}): ${issue?.message}.`, {
      code: 'invalid_params',
    })
  }
  const handler = handlers[name] as (params: unknown) => unknown
  const result = await handler(data)
  return declared.hasResult ? result : undefined
}

const schemas = new WeakMap<Call, z.ZodType>()

/** Built at first use, since a command makes few of the calls. */
function schemaOf(declared: Call): z.ZodType {
  const schema = schemas.get(declared) ?? z.strictObject(declared.shape)
  schemas.set(declared, schema)
  return schema
}

export const id = z.string().min(1).max(200)
export const path = z.string().min(1).max(4096)
export const position = z.int().nonnegative()
export const text = z.string().max(INPUT_LIMITS.messageChars)
export const flag = z.boolean()
export const json = z.json()

/** Bytes travel as base64. One past the limit is let in, for a refusal that names the file. */
export const base64 = z.string().max(base64Length(INPUT_LIMITS.fileBytes + 1))
