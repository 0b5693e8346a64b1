import { UserError } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import { mcpCalls } from '../../../shared/protocol/mcp.ts'
import { suggestFromMcp } from '../drafts/mcp-offers.ts'
import { credentialsOf, lentEntries } from '../mcp/config.ts'
import { answerElicitation } from '../run/elicitations.ts'
import type { Caller, Services } from './services.ts'

const edits = () => import('../mcp/edits.ts')

export function mcpHandlers(engine: Services, caller: Caller): Handlers<typeof mcpCalls> {
  const { mcp } = engine

  return {
    listMcpServers: (scope) => mcp.list(scope),
    connectMcpServer: ({ name, ...scope }) => mcp.connect(scope, name),
    saveMcpServer: async (form) => (await edits()).saveServer(engine, form),
    removeMcpServer: async ({ name }) => (await edits()).removeServer(engine, name),
    switchMcpServer: async ({ name, on, ...scope }) =>
      (await edits()).switchServer(engine, scope, name, on),
    async lendMcpServers({ sessionId, servers }) {
      const { id } = await engine.store.getSession(sessionId)
      const entries = lentEntries(servers)
      engine.keys.conceal(entries.flatMap(credentialsOf))
      mcp.lend(id, entries, caller.gone)
    },

    beginMcpSignIn: ({ name, ...scope }) => mcp.beginSignIn(scope, name, caller.gone),
    finishMcpSignIn({ id, address }) {
      const flow = mcp.signIn(id)
      if (!flow) throw new UserError('That sign-in is no longer under way: begin again.')
      if (address !== undefined) flow.deliver(address)
      return flow.done
    },
    cancelMcpSignIn: ({ id }) => mcp.signIn(id)?.cancel(),
    signOutMcpServer: ({ name, ...scope }) => mcp.signOut(scope, name),

    answerElicitation: ({ sessionId, id, answer }) =>
      answerElicitation(engine, sessionId, id, answer),
    suggestFromMcp: ({ sessionId, trigger, query }) =>
      suggestFromMcp(engine, sessionId, trigger, query),
  }
}
