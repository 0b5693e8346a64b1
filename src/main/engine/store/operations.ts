/** The table of all queries, by which they are named across threads. */

import * as checks from './queries/checks.ts'
import * as clips from './queries/clips.ts'
import * as commits from './queries/commit.ts'
import * as draftOwners from './queries/draft-owners.ts'
import * as draftParts from './queries/draft-parts.ts'
import * as drafts from './queries/drafts.ts'
import * as entries from './queries/entries.ts'
import * as family from './queries/family.ts'
import * as files from './queries/files.ts'
import * as jobs from './queries/jobs.ts'
import * as keyValues from './queries/key-values.ts'
import * as ledger from './queries/ledger.ts'
import * as lookups from './queries/lookups.ts'
import * as outbox from './queries/outbox.ts'
import * as parcels from './queries/parcels.ts'
import * as places from './queries/places.ts'
import * as receipts from './queries/receipts.ts'
import * as search from './queries/search.ts'
import * as sessions from './queries/sessions.ts'
import * as spending from './queries/spending.ts'
import * as templates from './queries/templates.ts'
import * as topics from './queries/topics.ts'
import * as transcripts from './queries/transcripts.ts'
import * as typedWords from './queries/typed-words.ts'
import * as upkeep from './queries/upkeep.ts'
import * as workspaces from './queries/workspaces.ts'
import type { Db } from './sql.ts'

const reads = {
  ...clips.reads,
  ...draftOwners.reads,
  ...drafts.reads,
  ...entries.reads,
  ...family.reads,
  ...files.reads,
  ...jobs.reads,
  ...keyValues.reads,
  ...ledger.reads,
  ...lookups.reads,
  ...outbox.reads,
  ...parcels.reads,
  ...places.reads,
  ...receipts.reads,
  ...sessions.reads,
  ...templates.reads,
  ...topics.reads,
  ...transcripts.reads,
  ...typedWords.reads,
  ...workspaces.reads,
}

/** Each is atomic, and durable by the time its promise resolves. */
export const writes = {
  ...clips.writes,
  ...commits.writes,
  ...draftOwners.writes,
  ...draftParts.writes,
  ...drafts.writes,
  ...family.writes,
  ...files.writes,
  ...jobs.writes,
  ...keyValues.writes,
  ...ledger.writes,
  ...outbox.writes,
  ...parcels.writes,
  ...places.writes,
  ...receipts.writes,
  ...sessions.writes,
  ...templates.writes,
  ...topics.writes,
  ...typedWords.writes,
  ...workspaces.writes,
}

/** Long reads, which go to a second connection so that no commit waits behind them. */
export const scans = {
  ...checks.scans,
  ...entries.scans,
  ...ledger.scans,
  ...lookups.scans,
  ...search.scans,
  ...spending.scans,
  ...transcripts.scans,
  ...upkeep.scans,
}

export const operations = { ...reads, ...writes, ...scans, transaction }

export type Operations = typeof operations
export type OperationName = keyof Operations

export interface Query {
  name: string
  args: unknown[]
}

export const isWrite = (name: string): boolean => name === 'transaction' || name in writes

export function runQuery(db: Db, { name, args }: Query): unknown {
  const operation = operations[name as OperationName] as (db: Db, ...args: unknown[]) => unknown
  return operation(db, ...args)
}

/** One query made of several, so that all of them are stored or none. */
function transaction(db: Db, queries: readonly Query[]): unknown[] {
  return queries.map((query) => runQuery(db, query))
}
