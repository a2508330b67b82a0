// What runs in the namespace: the manual's nginx recipe, ending TLS in front of each kind of room, and Chromium.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { marked } from 'marked'
import { createGame } from '../../demo/shooter/server.ts'
import { createCertificate } from './certificate.ts'
import { launchChromium } from './chromium.ts'
import { drop, UDP } from './firewall.ts'
import { NAMESPACE_IP } from './namespace.ts'
import { servePage } from './page.ts'
import { programs } from './programs.ts'

const ORIGIN = `https://${NAMESPACE_IP}:8443`
/** The same site, on which nginx writes its default Host header: the address of the room. */
const HOST_REWRITTEN = `https://${NAMESPACE_IP}:8444`

async function startNginx(folder: string, pagePort: number) {
  const manual = readFileSync(new URL('../../docs/deploying.md', import.meta.url), 'utf8')
  const recipe = marked.lexer(manual).find(({ lang }) => lang === 'nginx').text
  writeFileSync(join(folder, 'site.pem'), createCertificate())
  const site = (port, room) => `
    server {
      listen ${port} ssl; ssl_certificate site.pem; ssl_certificate_key site.pem;
      location / { proxy_pass http://127.0.0.1:${pagePort}; }
      ${room}
    }`
  const config = `
    daemon off; master_process off; user root; pid pid; error_log stderr;
    events {}
    http {
      access_log off;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path temp;`).join(' ')}
      ${site(8443, recipe)}
      ${site(8444, recipe.replace(/.* Host .*/, ''))}
    }`
  writeFileSync(join(folder, 'nginx.conf'), config)
  const nginx = spawn(programs.NGINX, ['-p', folder, '-c', 'nginx.conf'], { stdio: 'inherit' })
  while (nginx.exitCode === null && !(await once(connect(8443, NAMESPACE_IP), 'connect').catch(() => false)))
    await sleep(50)
}

export default async function run(folder: string) {
  await startNginx(folder, (await servePage(new URL('game-page.ts', import.meta.url))).port)
  const page = await (await launchChromium()).newPage({ ignoreHTTPSErrors: true })

  async function playOn(transport, origin = ORIGIN) {
    const { rewind, net, tick } = createGame({ dummies: 1 })
    await net.listen(transport)
    const stop = runTicks(rewind, tick)
    await page.goto(origin)
    await page.evaluate('game.play(1)')
    const [{ transport: used, identity }] = net.connections
    stop()
    await net.close()
    return `${used} from ${identity}`
  }
  const authorize = (_, { headers }) => headers['x-forwarded-for']
  const open = await playOn(geckosServer({ host: '0.0.0.0', authorize }))
  drop(UDP)
  const blocked = await playOn(geckosServer({ host: '0.0.0.0', authorize }))
  const httpOnly = await playOn(websocketServer({ origins: [ORIGIN], authorize }))
  const hostRewritten = await playOn(websocketServer({ host: '0.0.0.0', authorize }), HOST_REWRITTEN)

  // The browser now holds the cookie of the room's own page, which must not let in a page of another origin.
  await websocketServer({ host: '0.0.0.0' }).listen({ isFull: () => false })
  await page.goto(ORIGIN)
  const stranger = await page.evaluate((url) => game.tryToJoin({ client: 'websocketClient', url }), HOST_REWRITTEN)
  return { open, blocked, httpOnly, hostRewritten, stranger }
}
