version: "2"
run:
  build-tags: [conformance, integration, schemas]
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    rules:
      # Tests read better with the harness's few verbs unqualified.
      - {path: ^tests/, text: "dot.imports"}
      # They also spell methods and statuses as a curl line would, and the harness closes bodies.
      - {path: ^tests/, linters: [usestdlibvars, bodyclose]}
      - {path-except: "^stacks/(pool|plan|run|mask)/", linters: [forbidigo]}
  settings:
    forbidigo:
      forbid:
        - {pattern: '^(time\.(Now|Since|Until|Sleep|After)|fmt\.Print.*)$', msg: "the rules do no I/O, and are given the time"}
    depguard:
      # Imports point down the layout in docs/architecture.md.
      rules:
        product:
          files: ["!$test", "!**/tests/**"]
          deny:
            - {pkg: poolkeeper/tests, desc: only tests use the test beds}
        programs:
          files: ["**/programs/**"]
          deny:
            - {pkg: poolkeeper/localbackend, desc: programs and localbackend do not know each other}
            - {pkg: poolkeeper/stacks, desc: imports point down}
            - {pkg: poolkeeper/server, desc: imports point down}
            - {pkg: poolkeeper/web, desc: imports point down}
        localbackend:
          files: ["**/localbackend/**"]
          deny:
            - {pkg: poolkeeper/programs, desc: programs and localbackend do not know each other}
            - {pkg: poolkeeper/stacks, desc: imports point down}
            - {pkg: poolkeeper/server, desc: imports point down}
            - {pkg: poolkeeper/web, desc: imports point down}
        stacks:
          files: ["**/stacks/**"]
          deny:
            - {pkg: poolkeeper/server, desc: imports point down}
            - {pkg: poolkeeper/web, desc: imports point down}
        pure:
          # The rules do no I/O, so they import only these.
          files: ["**/stacks/pool/**", "**/stacks/plan/**", "**/stacks/run/**", "**/stacks/mask/**", "!$test"]
          list-mode: strict
          allow:
            - cmp$
            - crypto/sha256$
            - encoding/json$
            - errors$
            - fmt$
            - maps$
            - math$
            - slices$
            - strings$
            - time$
            - github.com/evanphx/json-patch
            - poolkeeper/programs
            - poolkeeper/stacks/access$
            - poolkeeper/stacks/api$
            - poolkeeper/stacks/config$
            - poolkeeper/stacks/mask$
            - poolkeeper/stacks/pool$
            - poolkeeper/stacks/run$
            - poolkeeper/stacks/words$
        interfaces:
          files: ["**/server/**", "**/web/**"]
          deny:
            - {pkg: poolkeeper/stacks/engine, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/driver, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/plan, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/pool, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/queue, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/run, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/stacks/scheduler, desc: interfaces call the service and nothing below it}
            - {pkg: poolkeeper/localbackend, desc: interfaces call the service and nothing below it}
        wire-types:
          files: ["**/programs/spec/**", "**/programs/schema/**", "**/stacks/api/**", "**/stacks/access/**", "**/stacks/words/**", "**/cmd/poolctl/**"]
          deny:
            - {pkg: github.com/pulumi, desc: poolctl links no Pulumi code}
            - {pkg: poolkeeper/programs/cloud, desc: it imports Pulumi}
            - {pkg: poolkeeper/programs$, desc: it imports Pulumi}
            - {pkg: poolkeeper/stacks$, desc: it imports Pulumi}
        pulumi-commands:
          files: ["!**/stacks/engine/worker/**"]
          deny:
            - {pkg: github.com/pulumi/pulumi/pkg/v3/cmd, desc: "only the worker runs Pulumi's commands"}
formatters:
  enable: [gofmt]
