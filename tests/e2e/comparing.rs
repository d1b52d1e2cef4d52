//! `--expect`.

use crate::{Folder, THREE, assert_says};

fn compare(answers: &str) -> (i32, String) {
    let ran = Folder::with(&[("in", THREE), ("ans", answers)]).curling("solve in --expect ans", "");
    assert_eq!(ran.stdout, "1\n2\n-1\n");
    (ran.code, ran.stderr)
}

#[test]
fn equal_answers_pass_however_they_are_saved() {
    for answers in ["1\n2\n-1\n", "\u{feff}Sample Output\r\n\r\n 1\r\n2 RD\r\n-1", "1,2,-1\x1a"] {
        assert_eq!(compare(answers), (0, String::new()));
    }
    assert_eq!(Folder::with(&[("in", THREE)]).curling("solve in --expect -", "1 2 -1").code, 0);
}

#[test]
fn each_difference_names_both_places_both_answers_and_the_proof() {
    let expected = "in:3: the answer is 2, by the route RD, but ans:2 has -1\n\
                    in:6: the answer is -1, but ans:3 has 2\n\
                    ans: 2 differences in 3 boards\n";
    assert_eq!(compare("1\n-1\n2\n"), (1, expected.to_owned()));
}

#[test]
fn a_different_number_of_answers_is_a_difference() {
    for (answers, message) in [
        ("1\n", "1 answer for 3 boards; the first without one is at in:3"),
        ("1\n2\n-1\n5\n", "4 answers for 3 boards"),
    ] {
        let (code, said) = compare(answers);
        assert_eq!(code, 1);
        assert_says(&said, message);
    }
}

#[test]
fn an_unreadable_answer_is_bad_input() {
    let (code, said) = compare("1\n2x\n-1\n");
    assert_eq!(code, 2);
    assert_says(&said, "ans:2: `2x` is not an answer");
}
