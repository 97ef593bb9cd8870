# examples/heat.c as an Indexed Job of two ranks. It needs the Secret heat-token, as the chart's notes show.
#
# An eviction sends SIGTERM, on which heat calls belay_request(BELAY_STOP). All ranks then save and exit with 75, the
# Job makes new pods, and those resume.
apiVersion: batch/v1
kind: Job
metadata:
  name: heat
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onExitCodes: { operator: In, values: [75] }
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
  template:
    spec:
      restartPolicy: Never
      # Long enough for a checkpoint to reach the store.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      containers:
        - name: heat
          image: belay:0.1.0
          command: [/opt/belay/lib/programs/heat, "1024", "1000000", /tmp/plate]
          env:
            # The rank comes from JOB_COMPLETION_INDEX.
            - { name: BELAY_JOB, value: heat }
            - { name: BELAY_RANKS, value: "2" }
            - { name: BELAY_SOCKET, value: /run/belay/agent.sock }
            - name: BELAY_LAUNCH
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']" } }
            - name: BELAY_TOKEN
              valueFrom: { secretKeyRef: { name: heat-token, key: token } }
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            # The folder and not the socket, which a new agent makes anew.
            - { name: belay, mountPath: /run/belay, readOnly: true }
      volumes:
        - name: belay
          hostPath: { path: /run/belay, type: Directory }
