{{- if .Values.identity.enabled }}
{{- /* Controllers are trusted to copy the annotation to pods, so their templates are guarded too. */}}
{{- $kinds := list
  (dict "name" "pods" "path" ".?metadata" "rules" (dict "" (list "pods")))
  (dict "name" "workloads" "path" ".?spec.?template.?metadata" "rules"
    (dict "" (list "replicationcontrollers") "apps" (list "deployments" "replicasets" "statefulsets" "daemonsets") "batch" (list "jobs")))
  (dict "name" "cronjobs" "path" ".?spec.?jobTemplate.?spec.?template.?metadata" "rules" (dict "batch" (list "cronjobs"))) }}
{{- range $kinds }}
{{- $name := printf "%s.%s" .name (include "berth.globalName" $) }}
{{- $claim := printf "%s.?annotations[?'yunikorn.apache.org/user.info'].orValue('')" .path }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "berth.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      {{- range $group, $resources := .rules }}
      - {apiGroups: [{{ $group | quote }}], apiVersions: [v1], resources: {{ toJson $resources }}, operations: [CREATE, UPDATE]}
      {{- end }}
  matchConditions:
    - name: changes-the-user
      expression: >-
        object{{ $claim }} != (oldObject == null ? '' : oldObject{{ $claim }})
  variables:
    - name: claim
      expression: object{{ $claim }}
    - name: groups
      expression: request.userInfo.?groups.orValue([])
    - name: trusted
      expression: >-
        false
        {{- range $.Values.identity.trustedUsers }}
        || request.userInfo.username.matches({{ printf "^(?:%s)$" . | toJson }})
        {{- end }}
        {{- range $.Values.identity.trustedGroups }}
        || variables.groups.exists(group, group.matches({{ printf "^(?:%s)$" . | toJson }}))
        {{- end }}
    # CEL cannot read JSON. In text of exactly this shape, the strings are "user", the user, "groups" and the groups.
    - name: wellFormed
      expression: >-
        variables.claim.matches(r'^\s*\{\s*"user"\s*:\s*"[^"\\]+"\s*(,\s*"groups"\s*:\s*\[\s*("[^"\\]+"\s*,?\s*)*\]\s*)?\}\s*$')
    - name: strings
      expression: variables.claim.findAll('"[^"]*"').map(text, text.replace('"', ''))
  validations:
    {{- if eq .name "pods" }}
    - expression: oldObject == null
      reason: Forbidden
      message: the annotation yunikorn.apache.org/user.info of a pod cannot be changed
    {{- end }}
    - expression: >-
        variables.claim == '' || variables.trusted || variables.wellFormed &&
        variables.strings[1] == request.userInfo.username &&
        variables.strings.all(i, text, i < 3 || text in variables.groups)
      reason: Forbidden
      messageExpression: >-
        'the annotation yunikorn.apache.org/user.info may name only yourself and your groups, as in {"user":"' +
        request.userInfo.username + '","groups":["' + variables.groups.join('","') + '"]}'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "berth.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
