// Picks a graphics API, downloads the example's build for it, and starts that. The example answers through
// attributes of the root element: see `examples/support/src/page.rs`.

/** @typedef {'webgpu' | 'webgl2'} Api */

const root = document.documentElement;
const progress = /** @type {HTMLProgressElement} */ (document.getElementById('progress'));
const message = /** @type {HTMLElement} */ (document.getElementById('message'));

/**
 * A software adapter serves only a link that insists, since the CPU solver is far faster there.
 * @param {URLSearchParams} link
 * @returns {Promise<Api>}
 */
async function chooseApi(link) {
  const wanted = link.get('api') ?? (link.get('backend') === 'gpu' ? 'webgpu' : null);
  if (wanted !== null && wanted !== 'webgpu' && wanted !== 'webgl2') {
    throw new Error(`The link has api=${wanted}; use webgpu or webgl2.`);
  }
  const adapter = wanted === 'webgl2' ? null : await navigator.gpu?.requestAdapter();
  if (adapter && (wanted === 'webgpu' || !adapter.info?.isFallbackAdapter)) {
    root.toggleAttribute('data-software', adapter.info?.isFallbackAdapter === true);
    return 'webgpu';
  }
  if (wanted === 'webgpu') {
    throw new Error('This browser has no WebGPU; take api and backend out of the link.');
  }
  if (!document.createElement('canvas').getContext('webgl2')) {
    throw new Error('This browser has neither WebGPU nor WebGL2; turn on its hardware acceleration.');
  }
  return 'webgl2';
}

/**
 * The file is compressed beforehand, so that the download is small from any static host.
 * @param {string} url
 * @returns {Promise<Response>}
 */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok || !response.body) {
    throw new Error(`${url} did not load (${response.status}); serve all that scripts/web wrote.`);
  }
  const total = Number(response.headers.get('Content-Length'));
  let loaded = 0;
  const counter = new TransformStream({
    transform(/** @type {Uint8Array} */ chunk, stream) {
      loaded += chunk.length;
      if (total > 0) progress.value = loaded / total;
      message.textContent = `Loading: ${(loaded / 1e6).toFixed(1)} MB`;
      stream.enqueue(chunk);
    },
  });
  const body = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream('gzip'));
  return new Response(body, { headers: { 'Content-Type': 'application/wasm' } });
}

/** @returns {Promise<void>} */
async function start() {
  message.textContent = 'Loading';
  const api = (root.dataset.api = await chooseApi(new URLSearchParams(location.search)));
  const name = `./${api}/${root.dataset.example}`;
  const [glue, module] = await Promise.all([
    import(`${name}.js`),
    WebAssembly.compileStreaming(download(`${name}_bg.wasm.gzip`)),
  ]);
  progress.removeAttribute('value');
  message.textContent = 'Compiling shaders';
  await glue.default({ module_or_path: module });
}

/**
 * @param {FileSystemEntry} entry A file or a folder.
 * @returns {Promise<[string, Uint8Array][]>} The path and the bytes of each file in it.
 */
async function readEntry(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [[entry.fullPath.slice(1), new Uint8Array(await file.arrayBuffer())]];
  }
  const [reader, files] = [entry.createReader(), []];
  // A folder is listed in batches, of which the last is empty.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(batch.map(readEntry))).flat());
  }
  return files;
}

/**
 * Queues what was dropped for the gallery. Nothing is uploaded.
 * @param {DragEvent} event
 * @returns {Promise<void>}
 */
async function takeDrop(event) {
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((it) => it.webkitGetAsEntry()).filter(Boolean);
  globalThis.drops.push((await Promise.all(entries.map(readEntry))).flat());
}

if (root.dataset.example === 'gallery') {
  globalThis.drops = [];
  addEventListener('dragover', (event) => event.preventDefault());
  addEventListener('drop', takeDrop);
}
new MutationObserver(() => (message.textContent = root.dataset.error ?? '')).observe(root, {
  attributeFilter: ['data-error'],
});
// The right button slices cloth.
document.getElementById('canvas')?.addEventListener('contextmenu', (event) => event.preventDefault());
start().catch((/** @type {Error} */ error) => (root.dataset.error = error.message));
