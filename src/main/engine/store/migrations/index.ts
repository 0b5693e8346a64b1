import { initial } from './001-initial.ts'
import { topics } from './002-topics.ts'
import { ledger } from './003-ledger.ts'
import { words } from './004-words.ts'
import { jobs } from './005-jobs.ts'
import { parcels } from './006-parcels.ts'

/** The schema's version is the count of these that have run. Never edit a released one. */
export const MIGRATIONS: readonly string[] = [initial, topics, ledger, words, jobs, parcels]
