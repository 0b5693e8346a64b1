/** Puts together the pieces of a chat stream's calls, which no two servers send alike. */

import { type Fields, isRecord, parseJson, recordOf } from '../../../../shared/json.ts'
import { malformed, stringOr } from '../wire/fields.ts'
import { argumentsIn, type BlockWriter, type Writing } from './block-writer.ts'

interface Piece {
  index: number | undefined
  id: string
  name: string
  json: string
}

interface Call extends Piece {
  /** Opened once the call has a name. */
  writing?: Writing
  extra?: Fields
}

/** Some servers open a call with this, and then send its real arguments. */
const NO_ARGUMENTS = '{}'

const isWhole = (json: string) => json.trimEnd().endsWith('}') && isRecord(parseJson(json))

export function callAssembler(open: BlockWriter['call']) {
  const calls: Call[] = []

  function callFor(piece: Piece): Call {
    const { index, id } = piece
    const sharing = index === undefined ? calls : calls.filter((call) => call.index === index)
    const known = sharing.findLast((call) => id && call.id === id) ?? sharing.at(-1)
    if (known && !startsAnother(piece, known)) return known
    const call = { ...piece, json: '' }
    calls.push(call)
    return call
  }

  return {
    add(fields: Fields): void {
      const piece = pieceOf(fields)
      const call = callFor(piece)
      call.id ||= piece.id
      call.name ||= piece.name
      if (isRecord(fields.extra_content)) call.extra = fields.extra_content
      const isHeld = call.json === NO_ARGUMENTS && !call.writing?.text
      const added = isRepeat(piece, call) ? '' : piece.json
      call.json = isHeld ? (added.trim() === '' ? call.json : added) : call.json + added
      if (!call.name) return
      const writing = (call.writing ??= open(call.id, call.name))
      if (writing.text) writing.append(added)
      else if (call.json !== NO_ARGUMENTS) writing.append(call.json)
    },
    areWhole: () => calls.length > 0 && calls.every(({ json }) => isWhole(json)),
    /** Only at the reply's end, since pieces of several calls may take turns. */
    close(): void {
      for (const { writing, json, extra } of calls) {
        if (!writing && json) throw malformed('a tool call without a name')
        if (extra) writing?.echo({ lasting: { extra } })
        writing?.close()
      }
    },
  }
}

function pieceOf({ index, id, function: called }: Fields): Piece {
  const { name, arguments: json } = recordOf(called)
  return {
    index: typeof index === 'number' ? index : undefined,
    id: stringOr(id, ''),
    name: stringOr(name, ''),
    json: argumentsIn(json),
  }
}

/** The whole call once more, as some gateways send at its end. */
const isRepeat = (piece: Piece, call: Call) =>
  piece.index !== undefined &&
  piece.json === call.json &&
  piece.id !== '' &&
  piece.id === call.id &&
  isWhole(piece.json)

/** An index or an id may be missing or the same for all calls, and a name may come with every piece. */
function startsAnother(piece: Piece, known: Call): boolean {
  if (!piece.name || !known.name || isRepeat(piece, known)) return false
  if (piece.name !== known.name) return true
  const isOver = isWhole(known.json)
  if (piece.id && known.id && piece.id !== known.id) return isOver || known.json === ''
  if (piece.index === undefined) return isOver && (piece.json !== '' || !piece.id)
  return isOver && known.json !== NO_ARGUMENTS && piece.json.trim() !== ''
}
