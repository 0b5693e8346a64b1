/** Where features plug into the window. Load with `lazy` whatever the first paint can do without. */

import { type ComponentType, lazy } from 'react'
import { CheckHeader } from '../features/checks/check-header.tsx'
import { SessionCost } from '../features/cost/session-cost.tsx'
import { JobsInHeader } from '../features/jobs/running-jobs.tsx'
import { FolderHeader } from '../features/worktrees/folder-header.tsx'
import type { Screen } from '../stores/navigation.ts'

type SessionView = ComponentType<{ sessionId: string }>

/** Beside the session's title. */
export const HEADER_ITEMS: SessionView[] = [FolderHeader, CheckHeader, JobsInHeader, SessionCost]

export const INSPECTOR_TABS: { id: string; label: string; View: SessionView }[] = [
  {
    id: 'changes',
    label: 'Changes',
    View: lazy(() => import('../features/review/changes-tab.tsx')),
  },
  {
    id: 'context',
    label: 'Context',
    View: lazy(() => import('../features/context/context-tab.tsx')),
  },
  {
    id: 'checklist',
    label: 'Checklist',
    View: lazy(() => import('../features/tools/checklist-tab.tsx')),
  },
  {
    id: 'jobs',
    label: 'Jobs',
    View: lazy(() => import('../features/jobs/jobs-tab.tsx')),
  },
  {
    id: 'terminal',
    label: 'Terminal',
    View: lazy(() => import('../features/terminal/terminal-tab.tsx')),
  },
]

/** Each renders `Section`s, about the machine in view unless it `isLocal`. */
export const SETTINGS_SECTIONS: {
  id: string
  label: string
  View: ComponentType
  isLocal?: true
}[] = [
  {
    id: 'general',
    label: 'General',
    View: lazy(() => import('../features/settings/general-settings.tsx')),
  },
  {
    id: 'models',
    label: 'Models',
    View: lazy(() => import('../features/settings/model-settings.tsx')),
  },
  {
    id: 'agent',
    label: 'Agent',
    View: lazy(() => import('../features/settings/agent-settings.tsx')),
  },
  {
    id: 'voice',
    label: 'Voice',
    isLocal: true,
    View: lazy(() => import('../features/composer/voice/voice-settings.tsx')),
  },
  {
    id: 'permissions',
    label: 'Permissions',
    View: lazy(() => import('../features/tools/permission-settings.tsx')),
  },
  {
    id: 'mcp',
    label: 'MCP',
    View: lazy(() => import('../features/tools/mcp-settings.tsx')),
  },
  {
    id: 'webhooks',
    label: 'Webhooks',
    View: lazy(() => import('../features/webhooks/webhook-settings.tsx')),
  },
  {
    id: 'storage',
    label: 'Storage',
    View: lazy(() => import('../features/settings/storage-settings.tsx')),
  },
  {
    id: 'hosts',
    label: 'Hosts',
    isLocal: true,
    View: lazy(() => import('../features/settings/host-settings.tsx')),
  },
]

export const SCREENS: Partial<Record<Screen, ComponentType>> = {
  overview: lazy(() => import('../features/overview/overview.tsx')),
  search: lazy(() => import('../features/search/search-screen.tsx')),
  cost: lazy(() => import('../features/cost/cost-screen.tsx')),
}
