<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId>
  <artifactId>shop</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <clinit.jar>${project.build.directory}/${project.build.finalName}.jar</clinit.jar>
    <clinit.runs>20</clinit.runs>
    <clinit.limit>5%,5ms</clinit.limit>
  </properties>

  <build>
    <finalName>shop</finalName>
    <sourceDirectory>../src</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.10.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.3.0</version>
        <configuration>
          <archive>
            <manifest>
              <mainClass>shop.Main</mainClass>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.1.0</version>
        <executions>
          <execution>
            <id>clinit</id>
            <phase>verify</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target xmlns:if="ant:if">
                <exec executable="clinit" taskname="clinit" failonerror="true">
                  <arg value="check"/>
                  <arg file="${clinit.jar}"/>
                  <arg value="--classpath"/>
                  <arg pathref="maven.runtime.classpath"/>
                  <arg line="--baseline clinit-baseline.json"/>
                </exec>
                <exec executable="clinit" taskname="clinit" failonerror="true" if:set="clinit.base">
                  <env key="JAVA" file="${java.home}/bin/java"/>
                  <env key="BASE" file="${clinit.base}"/>
                  <env key="HEAD" file="${clinit.jar}"/>
                  <arg line="diff --record --runs ${clinit.runs} --fail-over ${clinit.limit}"/>
                  <arg value='"$JAVA" -jar "$BASE"'/>
                  <arg value='"$JAVA" -jar "$HEAD"'/>
                </exec>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
