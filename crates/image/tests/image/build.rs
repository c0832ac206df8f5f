use avrprof_image::Build;

#[test]
fn an_empty_source_is_refused_in_the_folder_of_the_build() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("empty.c"), "").unwrap();
    let build = Build { folder: Some(folder.path()), called: &["f".into()], ..Build::default() };
    let message = build.load("empty.c".as_ref()).unwrap_err().to_string();
    assert!(message.ends_with("empty.c is empty"), "{message}");
}
