/** MCP servers: their state, their settings, signing in, and their questions. */

import * as z from 'zod'
import type { Address } from '../model/bounded.ts'
import type { Suggestion } from '../model/drafts.ts'
import { elicitationAnswer } from '../model/elicitation.ts'
import type { McpServerStatus } from '../model/mcp.ts'
import { call, id, json, path, text } from './call.ts'

/** Without a session: the servers of the settings and of `workspace`, in the person's home directory. */
const scope = { sessionId: id.nullable(), workspace: path.optional() }
const server = { ...scope, name: text }

export type McpScope = z.infer<z.ZodObject<typeof scope>>

export const mcpCalls = {
  listMcpServers: call(scope).returns<McpServerStatus[]>(),
  /** Starts the server, or starts it again. */
  connectMcpServer: call(server),
  /** Adds one to the settings, or with `replaces` edits that one. The texts are the form's. */
  saveMcpServer: call({ name: text, target: text, lines: text, replaces: text.optional() }),
  removeMcpServer: call({ name: text }),
  /** One of `.mcp.json` is switched for this person and workspace, and the file is left alone. */
  switchMcpServer: call({ ...server, on: z.boolean() }),
  /**
   * Gives one session and its children more servers, in this engine, for as long as this client is
   * there. `servers` is like the `mcpServers` setting without its variables, and is never stored.
   * It replaces an earlier loan.
   */
  lendMcpServers: call({ sessionId: id, servers: z.record(z.string().min(1).max(200), json) }),

  /** Gives the page to open in a browser. The sign-in ends with the client that began it. */
  beginMcpSignIn: call(server).returns<{ id: string; url: Address }>(),
  /** Resolves once the tokens are stored. `address` is where a browser on another machine ended. */
  finishMcpSignIn: call({ id, address: text.optional() }),
  cancelMcpSignIn: call({ id }),
  signOutMcpServer: call(server),

  answerElicitation: call({ sessionId: id, id, answer: elicitationAnswer }),
  /** What can follow `@` or `/`, as far as is known. It starts the servers, and waits for none. */
  suggestFromMcp: call({ sessionId: id, trigger: z.enum(['@', '/']), query: text }).returns<
    Suggestion[]
  >(),
}
