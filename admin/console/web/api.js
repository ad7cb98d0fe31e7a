// Reads the REST API. Paths are relative, so the console also works under a proxy's prefix.

const TOKEN_KEY = 'berth.token';
const TIMEOUT_MS = 30000;

class ApiError extends Error {
  /** @param {number} status 0 if there was no answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @param {string} token */
export const setToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/** @param {string} path @returns {Promise<any>} The JSON body. Throws an ApiError. */
export async function get(path) {
  const headers = new Headers({Accept: 'application/json'});
  if (hasToken()) headers.set('Authorization', `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  let response;
  try {
    response = await fetch(path, {headers, signal: abort.signal, cache: 'no-store'});
    if (response.ok) return await response.json();
  } catch (error) {
    throw new ApiError(0, 'the server does not answer');
  } finally {
    clearTimeout(timer);
  }
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.message || `the server answered ${response.status}`);
}

/** @param {import('./types.js').Partition} partition */
export const qualifiedName = (partition) => `[${partition.clusterId}]${partition.name}`;

/** @param {import('./types.js').Partition} partition */
export const partitionPath = (partition) =>
  `ws/v1/partition/${encodeURIComponent(qualifiedName(partition))}`;
