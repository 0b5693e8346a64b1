/** better-sqlite3 needs N-API 10, which came with Node 22.14. */
export const nodeIsTooOld = Number(process.versions.napi) < 10

export const INSTALL_NODE = `Reprise needs Node 22.14 or later, and this is ${process.version}: install it from https://nodejs.org.`
