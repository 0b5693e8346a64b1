/** Where a session stands, as the lists show it. */

import { type Awaiting, awaitsChildren, endOf, isWaiting, type Pause } from './session-state.ts'
import { elicitationOf, type Session, type Workspace } from './session.ts'
import { formatDue } from './waits.ts'
import { workspaceKey, workspaceOf } from './workspaces.ts'

export type Need = 'approval' | 'paused' | 'running' | 'waiting' | 'done'

export function needOf(session: Session): Need {
  const { state } = session
  if (elicitationOf(session)) return 'approval'
  if (isWaiting(state) || endOf(state).reason === 'queued') return 'waiting'
  if (awaitsChildren(state)) {
    return state.asking || state.serverAsks ? 'approval' : state.stalled ? 'waiting' : 'running'
  }
  if (state.status === 'paused') return state.reason === 'approval' ? 'approval' : 'paused'
  return state.status === 'idle' ? 'done' : 'running'
}

export const canResume = (session: Session): boolean =>
  !session.child && needOf(session) === 'paused' && !('isFinal' in session.state)

/** Going on may redo the very step that was taken back, or that another agent left open. */
const isLeftMidway = (state: Session['state']) =>
  'cause' in state && (state.cause === 'rewind' || state.cause === 'import')

/** What Resume all takes up. */
export const isInterrupted = ({ state, archived, child }: Session): boolean =>
  !archived &&
  !child &&
  state.status === 'paused' &&
  state.reason === 'interrupted' &&
  !isLeftMidway(state)

const PAUSES: Record<Exclude<Pause['reason'], 'waiting' | 'children'>, string> = {
  interrupted: 'Interrupted',
  approval: 'Waiting for you',
  loop: 'Going in circles',
  max_turns: 'At its turn limit',
  budget: 'At its cost limit',
  timeout: 'At its time limit',
  model_switched: 'On the fallback model',
  check_failed: 'Check not passed',
  hook: 'Stopped by a hook',
  refusal: 'Declined by the model',
  error: 'Failed',
  queued: 'Waiting for its turn',
}

function describeAwaiting({ stopping, asking, serverAsks, stalled, message }: Awaiting): string {
  if (stopping) return 'Stopping'
  if (asking || serverAsks) return 'A sub-agent waits for you'
  return stalled ? 'Its sub-agents wait for the server' : message.replace(/\.$/, '')
}

const ACTIVITIES = {
  none: 'Working',
  retry_wait: 'Waiting to retry',
  compaction: 'Compacting',
  check: 'Running the check',
  hook: 'Running a hook',
  checkpoint: 'Taking a checkpoint',
  worktree_setup: 'Setting up the worktree',
}

/** A few words on what the session is doing. Empty when it is at rest. */
export function activityOf(session: Session): string {
  const { state, activity, child } = session
  if (elicitationOf(session)) return PAUSES.approval
  if (child?.outcome === 'interrupted') return 'Stopped'
  switch (state.status) {
    case 'idle':
      return ''
    case 'running':
      return activity?.type === 'tool' ? activity.call : ACTIVITIES[activity?.type ?? 'none']
    case 'stopping':
      return 'Stopping'
    case 'paused':
      if (state.reason === 'waiting') return `Goes on at ${formatDue(state.until)}`
      if (state.reason === 'children') return describeAwaiting(state)
      if (state.reason === 'error' && state.remedy === 'folder') return 'Folder missing'
      return isLeftMidway(state) ? 'Paused midway' : PAUSES[state.reason]
  }
}

/** By the time they were made, so that no row moves while its session works. */
export const newestFirst = (a: Session, b: Session): number => b.createdAt - a.createdAt

/** The sessions that are neither archived nor children, in the sidebar's order. */
export function listedSessions(workspaces: readonly Workspace[], sessions: Iterable<Session>) {
  const current = [...sessions]
    .filter(({ archived, child }) => !archived && !child)
    .sort(newestFirst)
  const byWorkspace = Map.groupBy(current, (session) => workspaceKey(workspaceOf(session)))
  return workspaces.map((workspace) => ({
    workspace,
    sessions: byWorkspace.get(workspaceKey(workspace)) ?? [],
  }))
}
