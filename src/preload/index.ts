import { contextBridge, ipcRenderer, type IpcRendererEvent, webUtils } from 'electron'
import type { Bridge } from '../shared/protocol/desktop.ts'

// Every mounted query listens, so many listeners are no sign of a leak.
ipcRenderer.setMaxListeners(0)

const bridge: Bridge = {
  call: (name, params, host) => ipcRenderer.invoke('call', name, params, host),
  pathOf: (file) => webUtils.getPathForFile(file),
  on(name, listener) {
    const relay = (_event: IpcRendererEvent, data: Parameters<typeof listener>[0]) => listener(data)
    ipcRenderer.on(`notify:${name}`, relay)
    return () => void ipcRenderer.off(`notify:${name}`, relay)
  },
}

contextBridge.exposeInMainWorld('reprise', bridge)
