import { plural } from '../text.ts'

export interface McpServerStatus {
  name: string
  /** A `client` lends it to one session, as an editor does. */
  source: 'settings' | 'workspace' | 'client'
  /** The command or the host, as configured. Arguments and paths may hold secrets. */
  target: string
  /** Set for one that is reached over HTTP. */
  remote?: boolean
  /** Set where its program runs in the sandbox. */
  confined?: boolean
  /** Set where its program starts outside the workspace, so as to load nothing from there. */
  apart?: boolean
  /** A server is `idle` until a session needs it, and again after a long time unused. */
  state: 'off' | 'idle' | 'connecting' | 'ready' | 'failed'
  /** Set where `.mcp.json` itself switches it off, so that only an edit there switches it on. */
  offInFile?: boolean
  /** For a server that has asked for OAuth. `more` is for a sign-in that lacks a right. */
  signIn?: 'needed' | 'more' | 'done'
  /** The revision of the protocol that it speaks. */
  revision?: string
  tools: { name: string; description: string }[]
  /** The tools that the model is not given, each with the reason. */
  leftOut: string[]
  prompts: number
  resources: number
  error: string | null
}

/** How a message names a resource, after its `@`. */
export const resourceMention = (server: string, uri: string): string => `${server}:${uri}`

/** The command that runs a prompt, after its `/`. */
export const promptCommand = (server: string, prompt: string): string =>
  `mcp__${server}__${prompt}`.replace(/[\s/]+/g, '_')

/** "3 tools, 1 prompt". Empty where it offers nothing. */
export const describeOffers = ({ tools, prompts, resources }: McpServerStatus): string =>
  Object.entries({ tool: tools.length, prompt: prompts, resource: resources })
    .flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []))
    .join(', ')
