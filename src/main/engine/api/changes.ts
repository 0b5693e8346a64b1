import type { Handlers } from '../../../shared/protocol/call.ts'
import { changeCalls } from '../../../shared/protocol/changes.ts'
import { attachNamed } from '../drafts/custom-commands.ts'
import type { Services } from './services.ts'

// An ordinary run loads none of this.
const checkout = () => import('../changes/checkout.ts')
const worktrees = () => import('../changes/worktrees.ts')
const disk = () => import('../changes/disk.ts')
const review = () => import('../changes/review.ts')
const rewinds = () => import('../changes/rewind.ts')
const forks = () => import('../changes/fork.ts')

export const changeHandlers = (engine: Services): Handlers<typeof changeCalls> => ({
  folderStatus: async ({ sessionId }) => (await checkout()).folderStatus(engine, sessionId),
  worktreeStatus: async ({ sessionId }) => (await checkout()).worktreeStatus(engine, sessionId),

  createWorktreeSession: async (request) =>
    (await worktrees()).createWorktreeSession(engine, request),
  moveToWorktree: async ({ sessionId, ...choice }) =>
    (await worktrees()).moveToWorktree(engine, sessionId, choice),
  listBases: async ({ folder }) => (await worktrees()).listBases(engine, folder),
  listSessionBranches: () => engine.store.listSessionBranches(),
  measureWork: async ({ sessionId }) =>
    (await import('../changes/work-size.ts')).measureWork(engine, sessionId),
  locateFolder: async ({ sessionId, folder }) =>
    (await import('../changes/locate.ts')).locateFolder(engine, sessionId, folder),
  previewDeletion: async ({ sessionId }) =>
    (await import('../changes/clean-up.ts')).previewDeletion(engine, sessionId),
  keptWorkAtRisk: async ({ path }) => (await worktrees()).keptWorkAtRisk(engine, path),
  removeKeptWorktree: async ({ path, ...consent }) =>
    (await worktrees()).removeKeptWorktree(engine, path, consent),
  diskUse: async () => (await disk()).diskUse(engine),
  freeDisk: async ({ what }) => (await disk()).freeDisk(engine, what),
  repairWorktree: async ({ sessionId }) => (await worktrees()).repairWorktree(engine, sessionId),
  workAtRisk: async ({ sessionId }) => (await worktrees()).workAtRiskIn(engine, sessionId),
  removeWorktree: async ({ sessionId, ...consent }) =>
    (await worktrees()).removeWorktree(engine, sessionId, consent),

  listChanges: async ({ sessionId, scope }) =>
    (await review()).listChanges(engine, sessionId, scope),
  // Every open transcript asks, so the usual answer loads nothing.
  undoneCalls: async ({ sessionId }) =>
    (await engine.store.hasTakenBack(sessionId))
      ? (await review()).undoneCalls(engine, sessionId)
      : [],
  diffOfChange: async ({ sessionId, version }) =>
    (await review()).diffOfChange(engine, sessionId, version),
  textOfChange: async ({ sessionId, version }) =>
    (await review()).textOfChange(engine, sessionId, version),
  patchOfChanges: async ({ sessionId, scope, binary }) =>
    (await review()).patchOfChanges(engine, sessionId, scope, { binary }),
  markSeen: async ({ sessionId, file, seen }) =>
    (await review()).markSeen(engine, sessionId, file, seen),
  revertChange: async ({ sessionId, scope, file, hunk }) =>
    (await review()).revertChange(engine, sessionId, scope, file, hunk),

  previewRewind: async ({ sessionId, point }) =>
    (await rewinds()).previewRewind(engine, sessionId, point),
  rewind: async ({ sessionId, point, choice }) =>
    (await rewinds()).rewind(engine, sessionId, point, choice),
  async editMessage({ sessionId, position, text, choice }) {
    const mentioned = async () => (await attachNamed(engine, sessionId, [text])).parts
    return (await rewinds()).editMessage(engine, sessionId, position, { text, mentioned }, choice)
  },
  fork: async ({ sessionId, position, ...choice }) =>
    (await forks()).fork(engine, sessionId, position, choice),
})
