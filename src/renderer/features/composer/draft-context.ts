import { createContext, use } from 'react'
import { useStore } from 'zustand'
import type { DraftHandle, DraftState } from './draft.ts'

export const DraftContext = createContext<DraftHandle | null>(null)

export function useDraft(): DraftHandle {
  const draft = use(DraftContext)
  if (!draft) throw new Error('This belongs inside the composer.')
  return draft
}

/** Select the least that you need: `text` changes with every key. */
export const useDraftState = <T>(select: (state: DraftState) => T): T =>
  useStore(useDraft().store, select)
