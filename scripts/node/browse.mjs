// Opens the site's scenes in headless Chromium, on SwiftShader. Each must log no error, run on the solver that
// is expected, and draw a picture that changes.
//
//   node browse.mjs SITE PICTURES [FILTER]

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join, resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { PNG } from 'pngjs';

/** @typedef {import('playwright-core').Page} Page */
/**
 * @typedef {object} Visit
 * @property {string} link
 * @property {'webgpu' | 'webgl2'} api The one that the loader must choose.
 * @property {'Gpu' | 'Cpu'} [backend]
 * @property {string} [error] Words that the page must show in place of a scene.
 * @property {string} [drop] A file of the site to drop on the page, whose one cloth must take the place of the scene's.
 * @property {() => void} [prepare] Runs in the page before its scripts.
 */

const [site, pictures, filter = ''] = process.argv.slice(2);
const FLAGS = [
  ...['--enable-unsafe-webgpu', '--enable-features=Vulkan', '--use-vulkan=swiftshader'],
  ...['--use-angle=swiftshader', '--use-webgpu-adapter=swiftshader', '--enable-unsafe-swiftshader'],
  ...['--disable-background-networking', '--disable-component-update', '--disable-quic'],
];
/** Small, since SwiftShader's time goes by the pixel. The scale shrinks the panels to suit. */
const SCREEN = { viewport: { width: 512, height: 320 }, deviceScaleFactor: 0.4 };
/** In pixels: between the panels, whose figures change whether or not the scene does. */
const STAGE = { left: 130, right: 500, top: 50, bottom: 280 };
/** Frames between the two pictures. A slow one takes three steps. */
const FRAMES = 5;
/** In ms. Software shaders take minutes to compile on two cores. */
const PATIENCE = 600_000;
/** @type {Record<string, string>} */
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

/** @returns {void} */
function hideWebGpu() {
  delete Navigator.prototype.gpu;
}

/**
 * Has the adapter pass for hardware, and the browser reject one of the cloth's kernels.
 * @returns {void}
 */
function rejectAKernel() {
  Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: false });
  const create = GPUDevice.prototype.createShaderModule;
  GPUDevice.prototype.createShaderModule = function (/** @type {GPUShaderModuleDescriptor} */ it) {
    return create.call(this, { ...it, code: it.code.replace('fn solve_patches', 'not WGSL') });
  };
}

/** @type {Visit[]} */
const VISITS = [
  ...['scene=scene-file&', '', 'scene=flags&'].flatMap((scene) => [
    { link: `index.html?${scene}backend=gpu`, api: 'webgpu', backend: 'Gpu' },
    { link: `index.html?${scene}`, api: 'webgl2', backend: 'Cpu', prepare: hideWebGpu },
  ]),
  { link: 'index.html?api=webgl2', api: 'webgl2', backend: 'Cpu', drop: 'assets/hero.glb' },
  { link: 'circles.html?api=webgpu', api: 'webgpu' },
  // The adapter is a software one, and the last key is none of ours.
  { link: 'circles.html?scene=pegs&from=a-friend', api: 'webgl2' },
  { link: 'index.html?scene=sphere', api: 'webgpu', backend: 'Cpu', prepare: rejectAKernel },
  { link: 'index.html?scene=velvet', api: 'webgl2', error: 'possible values: sphere' },
];

/**
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<number[][]>} The colours of the stage's pixels.
 */
async function photograph(page, name) {
  const bytes = await page.screenshot({ scale: 'css' });
  writeFileSync(join(pictures, `${name}.png`), bytes);
  const { data, width } = PNG.sync.read(bytes);
  /** @type {number[][]} */
  const colors = [];
  for (let y = STAGE.top; y < STAGE.bottom; y++) {
    for (let x = STAGE.left; x < STAGE.right; x++) {
      colors.push([0, 1, 2].map((channel) => data[4 * (y * width + x) + channel]));
    }
  }
  return colors;
}

/**
 * @param {Page} page
 * @param {number} count
 * @returns {Promise<void>}
 */
function passFrames(page, count) {
  return page.evaluate(async (left) => {
    while (left-- > 0) await new Promise(requestAnimationFrame);
  }, count);
}

/**
 * @param {Page} page
 * @param {string} origin
 * @param {Visit} visit
 * @returns {Promise<string>} What was seen.
 */
async function check(page, origin, { link, api, backend, error, drop, prepare }) {
  /** @type {string[]} */
  const errors = [];
  page.on('pageerror', (it) => errors.push(it.message));
  page.on('console', (it) => {
    // Bevy logs every level through `console.log`, and Chromium gives WebGL's errors as warnings.
    if (it.type() === 'error' || /%cERROR|GL_INVALID|INVALID_OPERATION/.test(it.text())) {
      errors.push(`${it.text()} at ${it.location().url}`);
    }
  });
  if (prepare) await page.addInitScript(prepare);
  await page.addInitScript(() => {
    const note = () => (globalThis.loaded = Math.max(globalThis.loaded ?? 0, document.querySelector('progress').value));
    new MutationObserver(note).observe(document, { subtree: true, attributeFilter: ['value'] });
  });
  await page.goto(`${origin}/${link}`);
  await page.waitForSelector('html[data-state=running], html[data-error]', { state: 'attached' });
  const readPage = () => page.evaluate(() => ({ ...document.documentElement.dataset, progress: globalThis.loaded }));
  if (error) {
    const shown = await page.innerText('#message');
    assert.ok(shown.includes(error) && (await page.isVisible('#message')), shown);
    assert.deepEqual(errors, []);
    return shown.split('\n')[0];
  }

  if (drop) {
    const browser = await page.context().newCDPSession(page);
    const data = { items: [], files: [resolve(site, drop)], dragOperationsMask: 1 };
    await page.waitForSelector('html[data-running-cloths="2"]', { state: 'attached' });
    for (const type of ['dragEnter', 'dragOver', 'drop']) {
      await browser.send('Input.dispatchDragEvent', { type, x: 256, y: 160, data });
    }
    await page.waitForSelector('html[data-running-cloths="1"]', { state: 'attached' });
  }

  const name = `${api}-${link.replace(/\.html|\W+/g, '-').replace(/-+/g, '-')}`;
  await passFrames(page, 3);
  const before = await photograph(page, `${name}-1`);
  await passFrames(page, FRAMES);
  const after = await photograph(page, `${name}-2`);
  const state = await readPage();
  assert.deepEqual(errors, []);
  assert.deepEqual([state.api, state.backend, state.error, state.progress], [api, backend, undefined, 1]);
  assert.ok(!backend || Number(state.runningCloths) > 0, 'no cloth runs');
  /** @type {(test: (color: number[], index: number) => boolean) => number} */
  const share = (test) => after.filter(test).length / after.length;
  // The sky and the ground are paler.
  const dyed = share((it) => Math.max(...it) - Math.min(...it) > 90);
  const changed = share((it, index) => it.some((value, channel) => Math.abs(value - before[index][channel]) > 20));
  const seen = `${(100 * dyed).toFixed(1)}% of the stage is dyed, and ${(100 * changed).toFixed(1)}% changed`;
  assert.ok(dyed > 0.005 && changed > 0.005, seen);
  return seen;
}

const server = createServer((request, response) => {
  const path = join(site, new URL(request.url, 'http://localhost').pathname);
  try {
    response.setHeader('Content-Type', TYPES[extname(path)] ?? 'application/octet-stream').end(readFileSync(path));
  } catch {
    response.writeHead(404).end();
  }
});
await new Promise((done) => server.listen(0, '127.0.0.1', done));
mkdirSync(pictures, { recursive: true });
const browser = await chromium.launch({ executablePath: process.env.DRAPE_BROWSER, args: FLAGS });
const visits = VISITS.filter((it) => `${it.api} ${it.link}`.includes(filter));
let failures = 0;
for (const visit of visits) {
  const [page, start] = [await browser.newPage(SCREEN), Date.now()];
  page.setDefaultTimeout(PATIENCE);
  const verdict = await check(page, `http://127.0.0.1:${server.address().port}`, visit).then(
    (seen) => `ok: ${seen}`,
    (/** @type {Error} */ error) => (failures++, `FAILED: ${error.message}`),
  );
  console.log(`${visit.api} ${visit.link} (${Math.round((Date.now() - start) / 1e3)} s) ${verdict}`);
  await page.close();
}
await browser.close();
server.close();
console.log(`${visits.length - failures} passed, ${failures} failed`);
process.exit(failures > 0 || visits.length === 0 ? 1 : 0);
