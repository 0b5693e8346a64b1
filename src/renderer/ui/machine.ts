import { createContext, use } from 'react'

/** The machine in view: the open session's, or the one whose settings show. Undefined is this one. */
export const Machine = createContext<string | undefined>(undefined)

export const useHost = (): string | undefined => use(Machine)

/** A machine's own words, which do not say whose they are. */
export const saidOn = (host: string | undefined, words: string): string =>
  host === undefined ? words : `On ${host}: ${words}`
