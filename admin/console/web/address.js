// All that the user has chosen is in the address, as `#/VIEW?NAME=VALUE`, so it can be shared.

function parse() {
  const [, view = '', query = ''] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) || [];
  return {view, parameters: new URLSearchParams(query)};
}

/** @param {string} view @param {Record<string, string>} values */
function format(view, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#/${view}${query && '?'}${query}`;
}

export const currentView = () => parse().view;

/** @param {string} name */
export const parameter = (name) => parse().parameters.get(name) || '';

/** Changes when another row is chosen. */
export const chosenRow = () => `${parameter('at')} ${parameter('id')}`;

/**
 * The address of a view of the current partition.
 * @param {string} view @param {Record<string, string>} [values]
 */
export const addressOf = (view, values) =>
  format(view, {partition: parameter('partition'), ...values});

/**
 * Changes parameters without adding to the browser's history. An empty value removes one.
 * @param {Record<string, string>} values
 */
export function setParameters(values) {
  const {view, parameters} = parse();
  history.replaceState(null, '', format(view, {...Object.fromEntries(parameters), ...values}));
  dispatchEvent(new Event('hashchange'));
}
