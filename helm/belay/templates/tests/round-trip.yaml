apiVersion: v1
kind: Pod
metadata: {{- include "belay.metadata" (list . "-test") | nindent 2 }}
  annotations: { helm.sh/hook: test, helm.sh/hook-delete-policy: before-hook-creation }
spec: {{- include "belay.pod" (list . "agent") | nindent 2 }}
  restartPolicy: Never
  automountServiceAccountToken: false
  activeDeadlineSeconds: 300
  containers:
    - name: round-trip
      {{- include "belay.container" (list .) | nindent 6 }}
      workingDir: /tmp
      command: [sh, -ec]
      args:
        - |
          head -c 8M /dev/urandom >sample
          belay put helm-test sample
          belay verify helm-test
          belay get helm-test --to copy
          cmp sample copy/sample
          belay rm helm-test --all
      env: {{- include "belay.env" (list . "admin") | nindent 8 }}
        - { name: BELAY_URL, value: "{{ include "belay.url" . }}" }
        - { name: BELAY_SOCKET, value: /run/belay/agent.sock }
      resources:
        requests: { cpu: 100m }
        limits: { memory: 512Mi }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        - { name: socket, mountPath: /run/belay, readOnly: true }
        {{- if .Values.tls.enabled }}
        - { name: tls, mountPath: /tls, readOnly: true }
        {{- end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    - name: socket
      hostPath: { path: {{ quote .Values.agent.socketPath }}, type: Directory }
    {{- if .Values.tls.enabled }}
    - name: tls
      secret:
        secretName: {{ include "belay.tlsSecret" (list . "coordinator") }}
        items: [{ key: ca.crt, path: ca.crt }]
    {{- end }}
