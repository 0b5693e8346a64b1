import type { ComponentType } from 'react'

/** What else goes with a message, shown under its text. Each renders nothing while it has no news. */
export const COMPOSER_CHIPS: ComponentType<{ sessionId: string }>[] = []
