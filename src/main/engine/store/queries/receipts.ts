/** What became of the parcels that other machines delivered here. */

import type { Receipt } from '../../../../shared/model/parcels.ts'
import { type Db, fromJson, sql } from '../sql.ts'
import { readSession } from './sessions.ts'

function getReceipt(db: Db, sessionId: string, id: string): Receipt | null {
  readSession(db, sessionId)
  const row = sql<{ body: string }>(
    db,
    'SELECT body FROM receipts WHERE session_id = ? AND id = ?',
  ).get(sessionId, id)
  return row ? fromJson<Receipt>(row.body) : null
}

/** Fails if the parcel has one, and with it the whole commit that would store its message again. */
export function addReceipt(db: Db, sessionId: string, id: string, receipt: Receipt): void {
  sql(db, 'INSERT INTO receipts VALUES (?, ?, ?)').run(sessionId, id, JSON.stringify(receipt))
}

/** Gives the receipt that stands, which is this one only if the parcel had none. */
function closeReceipt(db: Db, sessionId: string, id: string, receipt: Receipt): Receipt {
  const earlier = getReceipt(db, sessionId, id)
  if (!earlier) addReceipt(db, sessionId, id, receipt)
  return earlier ?? receipt
}

export const reads = { getReceipt }
export const writes = { closeReceipt }
