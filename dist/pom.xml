<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.belay</groupId>
    <artifactId>belay-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>belay-dist</artifactId>
  <packaging>pom</packaging>
  <name>Belay distribution</name>

  <properties>
    <!-- -Dcaches=false builds faster, and the result starts more slowly. -->
    <caches>true</caches>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.belay</groupId>
      <artifactId>belay-service</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.belay</groupId>
      <artifactId>belay-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.belay</groupId>
      <artifactId>belay-client</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- With no toolchain selected, the java below would be whichever is on the PATH. -->
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <configuration>
          <useJdk>Never</useJdk>
        </configuration>
      </plugin>
      <!-- A jar that is no longer a dependency must not linger. -->
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>clean</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/jars</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <!-- This java is the toolchain's, which may not be the one that runs Maven. -->
          <execution>
            <id>locate-jdk</id>
            <phase>package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>java</executable>
              <commandlineArgs>-XshowSettings:properties -version</commandlineArgs>
              <outputFile>${project.build.directory}/jdk-settings</outputFile>
            </configuration>
          </execution>
          <execution>
            <id>assemble</id>
            <phase>package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${project.basedir}/assemble</executable>
              <commandlineArgs>${tarball} ${caches}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
