/** All that a run can leave open in a history. */

import { abandonOpenCheck } from './check-history.ts'
import { abandonOpenShell } from './commands.ts'
import { type Live, NOTHING_LIVE } from './deltas.ts'
import type { NoticeEntry, ToolResult } from './entries.ts'
import type { History } from './history.ts'
import { abandonOpenHook } from './hook-history.ts'
import { abandonOpenCalls } from './open-calls.ts'

/** The results that close it. Without one, what had started would be run a second time. */
export const abandonOpenWork = (
  history: History,
  live: Live = NOTHING_LIVE,
): (ToolResult | NoticeEntry)[] => [
  ...abandonOpenCalls(history, live),
  ...abandonOpenCheck(history, live),
  ...abandonOpenShell(history),
  ...abandonOpenHook(history),
]
