import * as z from 'zod'
import type { SearchPage } from '../search.ts'
import type { SpendingReport } from '../spending.ts'
import { call, path, position, text } from './call.ts'

const query = z.object({ text, workspace: path.optional(), before: position.optional() })

export const reportCalls = {
  search: call(query).returns<SearchPage>(),
  spendingSince: call(z.iso.date()).returns<SpendingReport>(),
}
