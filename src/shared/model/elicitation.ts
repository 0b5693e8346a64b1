/** What an MCP server asks the person in the middle of a call: a form, or a visit to a page. */

import * as z from 'zod'
import { oneLine, plural } from '../text.ts'
import type { Address } from './bounded.ts'

const fieldValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])

export const elicitationAnswer = z.object({
  action: z.enum(['accept', 'decline', 'cancel']),
  content: z.record(z.string(), fieldValue).optional(),
})

export type FieldValue = z.infer<typeof fieldValue>
export type ElicitationAnswer = z.infer<typeof elicitationAnswer>

export interface FormField {
  name: string
  label: string
  description: string
  required: boolean
  type: 'text' | 'number' | 'integer' | 'boolean' | 'choice' | 'choices'
  options: { value: string; label: string }[]
  /** Of a number, of a text's length, or of how many are chosen. */
  min?: number
  max?: number
  format?: keyof typeof FORMATS
  initial?: FieldValue
}

export type Elicitation = { server: string; message: string } & (
  | { fields: FormField[] }
  | { url: Address }
)

/** As the session holds it. Whichever process has the person adds the `answer`. */
export type OpenElicitation = Elicitation & { id: string; answer?: ElicitationAnswer }

/** For a notification, a webhook or a hook. */
export const describeQuestion = ({ server, message }: Elicitation): string =>
  `The MCP server ${server} asks: ${oneLine(message, 2000)}`

const FORMATS = {
  email: { schema: z.email(), wanted: 'an email address' },
  uri: { schema: z.url(), wanted: 'an address, such as https://example.com' },
  date: { schema: z.iso.date(), wanted: 'a date, such as 2026-12-31' },
  'date-time': {
    schema: z.iso.datetime({ offset: true }),
    wanted: 'a time, such as 2026-12-31T18:00:00Z',
  },
}

/** A server must not ask for one in a form, but some do. */
export const looksSecret = ({ name, label, type }: FormField): boolean =>
  type === 'text' && /pass(word|phrase|code)|secret|token|api.?key/i.test(`${name} ${label}`)

/** What typed text stands for. Text that is no number is left for `problemWithValue` to refuse. */
export function valueOfText({ type }: FormField, text: string): FieldValue | undefined {
  if (text.trim() === '') return undefined
  const isNumber = (type === 'number' || type === 'integer') && Number.isFinite(Number(text))
  return isNumber ? Number(text) : text
}

/** A sentence for the person, or null if the server can take the value. */
export function problemWithValue(field: FormField, value: FieldValue | undefined): string | null {
  if (value === undefined) return field.required ? 'This is needed.' : null
  const { type, options, format, min = -Infinity, max = Infinity } = field
  const isOption = (each: unknown) => options.some((option) => option.value === each)
  const outside = (size: number, verb: string, count: (bound: number) => string) => {
    if (size < min) return `${verb} at least ${count(min)}.`
    return size > max ? `${verb} at most ${count(max)}.` : null
  }
  switch (type) {
    case 'boolean':
      return typeof value === 'boolean' ? null : 'Answer yes or no.'
    case 'choice':
      return isOption(value) ? null : 'Choose one of the list.'
    case 'choices':
      return Array.isArray(value) && value.every(isOption)
        ? outside(value.length, 'Choose', String)
        : 'Choose from the list.'
    case 'text':
      if (typeof value !== 'string') return 'Give text.'
      if (format && !FORMATS[format].schema.safeParse(value).success) {
        return `Give ${FORMATS[format].wanted}.`
      }
      return outside(Array.from(value).length, 'Give', (bound) => plural(bound, 'character'))
    default:
      if (type === 'integer' && !Number.isInteger(value)) return 'Give a whole number.'
      return typeof value === 'number' ? outside(value, 'Give', String) : 'Give a number.'
  }
}

export function describeValue(field: FormField, value: FieldValue): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no'
  const labelOf = (each: string | number) =>
    field.options.find((option) => option.value === each)?.label ?? String(each)
  return [value].flat().map(labelOf).join(', ')
}
