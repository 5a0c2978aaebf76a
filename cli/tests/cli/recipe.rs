//! The manual's recipe for GitHub Actions, as far as it can run without GitHub.

use std::{fs, process::Command};

use clinit_testkit::{program, stdout_of};

use crate::{Scratch, workspace};

fn steps() -> Vec<String> {
    let page = fs::read_to_string(workspace().join("docs/gate.md")).unwrap();
    let recipe = page.split("```yaml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    recipe.split("\n- ").skip(1).map(String::from).collect()
}

#[test]
fn the_base_is_what_the_pull_request_was_merged_into() {
    let (Some(_), Some(shell)) = (program("git"), program("sh")) else { return };
    let (scratch, steps) = (Scratch::new(), steps());
    let depth = steps[0].split("fetch-depth: ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    let make_base = steps[1].strip_prefix("run: ").unwrap();
    // Someone else's change lands after the pull request was opened, and GitHub checks out a merge of the two.
    let script = format!(
        "export GIT_CONFIG_GLOBAL=/dev/null
        git init -q -b main origin && cd origin && git config user.name a && git config user.email a@example.org
        add() {{ touch $1 && git add $1 && git commit -q -m $1; }}
        add old && git switch -q -c pull && add mine && git switch -q main && add theirs && git merge -q --no-edit pull
        cd .. && git clone -q --no-local --depth {depth} origin head
        {make_base} >&2
        echo base/* head/*"
    );
    let listing = stdout_of(Command::new(shell).args(["-ec", &script]).current_dir(scratch.path("")));
    assert_eq!(listing, "base/old base/theirs head/mine head/old head/theirs\n");
}

#[test]
fn a_comment_that_is_not_allowed_does_not_fail_the_job() {
    let steps = steps();
    let comment = steps.iter().find(|step| step.contains("gh pr comment")).unwrap();
    assert!(comment.contains("continue-on-error: true"), "{comment}");
    assert!(steps.iter().any(|step| step.contains("GITHUB_STEP_SUMMARY") && step.contains("always()")));
}
