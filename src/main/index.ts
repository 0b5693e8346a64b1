import { app } from 'electron'
import { join } from 'node:path'
import { folderArgument } from './desktop/arguments.ts'
import { startDesktop } from './desktop/desktop.ts'
import { homeFolder } from './settings/home.ts'

const home = homeFolder(process.env)
const folder = folderArgument(process.argv)

// The lock lives in the profile, so there is one app for each home.
app.setPath('userData', join(home, 'electron'))
if (app.requestSingleInstanceLock({ folder })) void startDesktop(home, folder)
else app.exit()
