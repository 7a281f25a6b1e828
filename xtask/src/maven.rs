//! Jars from Maven Central, fetched by `mvn`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::{process, vm};

const TIMEOUT: Duration = Duration::from_secs(900);
const COPY: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";

/// Where `fetch` puts `artifact`, which is `group:name:version`.
pub fn jar(folder: &Path, artifact: &str) -> PathBuf {
    folder.join(artifact.split(':').skip(1).collect::<Vec<_>>().join("-") + ".jar")
}

/// Copies into `folder` the artifacts that it lacks, without their dependencies.
pub fn fetch<'a>(folder: &Path, artifacts: impl Iterator<Item = &'a str>) -> Result<()> {
    let item = |artifact: &str| {
        let parts = ["groupId", "artifactId", "version"].into_iter().zip(artifact.split(':'));
        format!(
            "<artifactItem>{}</artifactItem>",
            parts.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")).collect::<String>()
        )
    };
    let items: String = artifacts.filter(|artifact| !jar(folder, artifact).exists()).map(item).collect();
    if items.is_empty() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>ijen</groupId><artifactId>jars</artifactId>\
             <version>1</version><build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><configuration>\
             <outputDirectory>.</outputDirectory><artifactItems>{items}</artifactItems>\
             </configuration></plugin></plugins></build></project>"
    );
    fs::write(folder.join("pom.xml"), pom)?;
    let mut mvn = vm::isolated(Path::new("mvn"));
    process::run(mvn.args(["--batch-mode", "--quiet", COPY]).current_dir(folder), TIMEOUT)?.expect_exit(0).map(drop)
}
