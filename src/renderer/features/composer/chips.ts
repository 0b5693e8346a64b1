import type { ComponentType } from 'react'
import { EditorChip } from '../context/editor-chip.tsx'
import { ProgramChip } from '../context/program-chip.tsx'

/** What else goes with a message, shown under its text. Each renders nothing while it has no news. */
export const COMPOSER_CHIPS: ComponentType<{ sessionId: string }>[] = [EditorChip, ProgramChip]
