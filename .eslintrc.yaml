# Debian 12's ESLint parses neither `||=` nor class fields.
root: true
extends: eslint:recommended
parserOptions: {ecmaVersion: 2020, sourceType: module}
env: {es6: true}
rules:
  eqeqeq: error
  max-len: [error, {code: 100}]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, single, {avoidEscape: true}]
  semi: error
  # It objects to nearly every assignment that follows an await.
  require-atomic-updates: "off"
overrides:
  - files: [admin/console/web/*.js]
    env: {browser: true}
    rules:
      # Names come from shims, and must stay text.
      no-restricted-properties:
        - error
        - {property: innerHTML}
        - {property: outerHTML}
        - {property: insertAdjacentHTML}
  - files: [tests/*/*.mjs]
    # They hold functions that are sent to the page.
    env: {node: true, browser: true}
