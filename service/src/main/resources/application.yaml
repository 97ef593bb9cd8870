belay:
  home: ${HOME:${user.home}}/.local/state/belay

server:
  port: 7470
  address: ${belay.address:127.0.0.1}
  # Agents' long polls would hold up a graceful end, and they simply ask again.
  shutdown: immediate
  tomcat:
    max-connections: 25000
    accept-count: 4096
    max-keep-alive-requests: -1
    processor-cache: 25000

spring:
  application.name: belay
  config.import: optional:file:${belay.home}/belay.yaml
  main.banner-mode: "off"
  threads.virtual.enabled: true
  web.resources.add-mappings: false
  mvc.formcontent.filter.enabled: false
  jackson:
    default-property-inclusion: non_null
    deserialization:
      fail-on-unknown-properties: true
      accept-float-as-int: false

  # Only a coordinator has a catalog, and it opens that itself.
  autoconfigure.exclude: org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration

management:
  endpoints.web.exposure.include: health, prometheus
  # Timing each heartbeat would cost an idle agent more than the heartbeat does.
  observations.enable.all: false
  endpoint.health:
    show-details: when-authorized
    roles: ADMIN, READ_ONLY
    probes.enabled: true
  health:
    diskspace.enabled: false
    ssl.enabled: false

springdoc:
  api-docs:
    enabled: true
    path: /api/v1/openapi
  default-produces-media-type: application/json

logging:
  level:
    root: warn
    dev.belay: info
    org.springdoc.core.events: error
    # It would repeat why a start failed, less clearly.
    org.springframework.boot.web.server.servlet.context: error
    org.springframework.web.servlet.PageNotFound: error
  pattern.console: "%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %replace(%msg){'[\\r\\n]', ' '}%n"
