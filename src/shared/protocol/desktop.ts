/** The few calls that need a window. The desktop answers these, and passes all others to the engine. */

import * as z from 'zod'
import { COMMAND_IDS, type CommandId } from '../commands.ts'
import type { Failure } from '../errors.ts'
import type { HostFault, HostState } from '../model/hosts.ts'
import type { OnHost } from '../model/machines.ts'
import type { Session } from '../model/session.ts'
import { call, id } from './call.ts'
import type { Channel } from './client.ts'
import type { EngineEvent, Notifications } from './events.ts'
import { exportFormat } from './sessions.ts'

export const layout = z.object({
  sidebar: z.boolean(),
  inspector: z.boolean(),
  inspectorTab: id.nullable(),
  inspectorWidth: z.number().positive(),
  /** The workspaces whose sessions the sidebar hides. */
  collapsed: z.array(z.string()).max(10_000),
})

export type Layout = z.infer<typeof layout>

/** What a window shows first, so that it need not wait for the list of all sessions. */
export interface WindowView {
  session: Session | null
  layout: Partial<Layout>
}

export const desktopCalls = {
  /** `alerts` are those raised before any window could show them. */
  getOpening: call().returns<WindowView & { alerts: string[] }>(),
  rememberView: call({ sessionId: id.nullable(), layout }),
  /** The commands that apply now, for the native menus. */
  enableCommands: call({ commandIds: z.array(z.enum(COMMAND_IDS)) }),
  openInWindow: call({ sessionId: id }),
  /** These two give a path, or null when the person cancels. */
  chooseFolder: call().returns<string | null>(),
  saveExport: call({ sessionId: id, format: exportFormat }).returns<string | null>(),
  /** Files of other agents, to import. None when the person cancels. */
  chooseHistories: call().returns<string[]>(),
  /** Chromium reads a dropped file in the main process, where the store's must not be opened. */
  checkReadable: call({ path: z.string() }),
  revealFolder: call({ sessionId: id }),
  openSettingsFile: call(),
  /** Opens an http, https or mailto address outside the app. */
  openExternal: call({ url: z.string().max(8192) }),
  copyText: call({ text: z.string().max(50_000_000) }),
}

export type DesktopCalls = typeof desktopCalls

export interface HostView {
  name: string
  /** As `ssh` is given it. */
  destination: string
  /** The shell words that start Reprise there, where they are not the default. */
  command?: string
  state: HostState
  /** The link counts as up, but answers are overdue. */
  isLagging?: boolean
}

export const hostCalls = {
  /** In the order of the setting. */
  listHosts: call().returns<HostView[]>(),
  /** Saves the host once it has answered. Otherwise it gives what is wrong, and saves nothing. */
  addHost: call({
    name: z.string().trim().max(200),
    destination: z.string().trim().max(2000),
    command: z.string().trim().max(4096).default(''),
    /** Changes the host of that name. */
    replace: z.boolean().default(false),
  }).returns<HostFault | null>(),
  /** Ends this window's `addHost`, which then fails and saves nothing. */
  cancelAddHost: call(),
  /** Its sessions stay there, and its runs go on. */
  removeHost: call({ name: id }),
  /** Ends the wait for the next try. */
  retryHost: call({ name: id }),
}

export type HostCalls = typeof hostCalls

export type WindowEvent = EngineEvent & OnHost

export interface WindowNotifications extends Notifications {
  engine: WindowEvent
  /** All of them, whenever one comes, goes or changes its state. */
  hosts: HostView[]
  /** The link is up, so whatever was read from that host, or failed to be, is out of date. */
  connected: { host: string }
  command: CommandId
  showSession: Session
}

/** Electron strips a thrown error of its code and rewords its message, so failures travel as values. */
export type Settled = { value: unknown } | { failure: Failure }

/** What the preload gives a page. */
export interface Bridge extends Pick<Channel<WindowNotifications>, 'on'> {
  /** Without `host`, it goes to the machine that has the session, or else to this one. */
  call(name: string, params?: unknown, host?: string): Promise<Settled>
  /** Empty for a file that is not on disk. */
  pathOf(file: File): string
}
