// Has Tint, the WGSL compiler of Chrome, check the kernels as a browser gets them, and the syntax of the
// files as they are written.
//
//   node tint.mjs TRANSLATIONS SOURCES

import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'webgpu';

const [translations, sources] = process.argv.slice(2);
// The null backend validates all, at WebGPU's default limits, and needs no driver.
const gpu = create(['backend=null']);
const device = await (await gpu.requestAdapter()).requestDevice();

/**
 * @param {string} code
 * @returns {Promise<{ module: GPUShaderModule, errors: GPUCompilationMessage[] }>}
 */
async function compile(code) {
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ code });
  await device.popErrorScope();
  const { messages } = await module.getCompilationInfo();
  return { module, errors: messages.filter((it) => it.type === 'error') };
}

/**
 * @param {string} name
 * @returns {Promise<string[]>}
 */
async function checkKernel(name) {
  const { module, errors } = await compile(readFileSync(join(translations, name), 'utf8'));
  if (errors.length > 0) return errors.map((it) => `${name}:${it.lineNum}: ${it.message}`);
  const pipeline = device.createComputePipelineAsync({ layout: 'auto', compute: { module } });
  return pipeline.then(() => [], (/** @type {Error} */ error) => [`${name}: ${error.message}`]);
}

/**
 * naga accepts more than WGSL does. A file cannot compile without its imports, so it gets a last line that does
 * not parse: Tint then stops before it looks up any name, and an earlier error is the file's own.
 * @param {string} name
 * @returns {Promise<string[]>}
 */
async function checkSyntax(name) {
  const text = readFileSync(join(sources, name), 'utf8');
  const bare = text.replace(/^#\w+( [\w:]+(\{[^}]*\})?)?/gm, (directive) => directive.replace(/[^\n]/g, ''));
  const lastLine = bare.split('\n').length + 1;
  const { errors } = await compile(`${bare}\nconst;`);
  if (errors.length === 0) return [`${name}: Tint accepted a line that is not WGSL`];
  return errors.filter((it) => it.lineNum < lastLine).map((it) => `${name}:${it.lineNum}: ${it.message}`);
}

/** @type {(name: string) => boolean} */
const isWgsl = (name) => name.endsWith('.wgsl');
const kernels = readdirSync(translations).filter(isWgsl);
const files = readdirSync(sources, { recursive: true, encoding: 'utf8' }).filter(isWgsl);
/** @type {string[]} */
const faults = [];
for (const name of kernels) faults.push(...(await checkKernel(name)));
for (const name of files) faults.push(...(await checkSyntax(name)));
faults.forEach((it) => console.error(it));
console.log(`${kernels.length} kernels and ${files.length} files: ${faults.length} faults`);
process.exit(faults.length > 0 || kernels.length === 0 ? 1 : 0);
