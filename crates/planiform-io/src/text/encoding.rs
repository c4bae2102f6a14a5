//! From bytes to text.

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use planiform_core::memory::with_room;

use crate::error::{Problem, check_memory, quoted};
use crate::source::{Extent, Source};

/// Turns what has a byte-order mark, or the encoding that `label` names, into UTF-8. Other bytes pass unchanged.
pub(super) fn declared<'a>(reader: impl Read + 'a, label: Option<&str>) -> Result<impl Read + 'a, Problem> {
    let find = |label: &str| {
        // The web knows Windows's Korean and Japanese code pages by other names.
        let known =
            [("cp949", "euc-kr"), ("cp932", "shift_jis"), ("cp936", "gbk"), ("cp950", "big5"), ("latin-1", "latin1")];
        let standard =
            known.iter().find(|(name, _)| name.eq_ignore_ascii_case(label)).map_or(label, |(_, standard)| standard);
        let unknown =
            || format!("the encoding {} is unknown; name one like utf-8, windows-1252 or cp949", quoted(label));
        Encoding::for_label(standard.as_bytes()).ok_or_else(|| Problem::Unusable(unknown()))
    };
    let encoding = label.map(find).transpose()?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(encoding.is_none())
        .strip_bom(true)
        .build(reader))
}

/// The legacy encoding of a file, once some of it has turned out not to be UTF-8.
#[derive(Clone, Copy, Default)]
pub(super) struct Legacy(Option<&'static Encoding>);

impl Legacy {
    /// Blocks must be met in their order, so that the first with such bytes decides.
    pub(super) fn meet(&mut self, block: &[u8]) {
        if self.0.is_none() && Encoding::utf8_valid_up_to(block) < block.len() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            // Lines of ASCII alone tell it nothing, and it is slow.
            for line in block.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()).take(2000) {
                detector.feed(line, false);
            }
            self.0 = Some(detector.guess(None, Utf8Detection::Deny));
        }
    }

    pub(super) fn decode(self, block: &[u8]) -> Cow<'_, str> {
        self.0.unwrap_or(encoding_rs::UTF_8).decode_without_bom_handling(block).0
    }

    pub(super) fn note(self) -> Option<String> {
        self.0.map(|encoding| {
            format!("the text is not UTF-8, and was read as {} (--encoding names another)", encoding.name())
        })
    }
}

/// As `String::from_utf8_lossy`, but many times faster.
pub(crate) fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    Legacy::default().decode(bytes)
}

pub(super) fn refuse_binary(start: &[u8]) -> Result<(), Problem> {
    if memchr::memchr(0, start).is_some() {
        let problem =
            "it is neither text nor in a format that can be read; save it as CSV or .npy, or name its --encoding";
        return Err(Problem::Unusable(problem.into()));
    }
    Ok(())
}

/// All the text of `source`, unless there is more than `max_bytes` of it.
pub(crate) fn read_whole(source: Source, encoding: Option<&str>, max_bytes: u64) -> Result<String, Problem> {
    let expected = if let Extent::File { length, .. } = source.extent { length.min(max_bytes) } else { 0 };
    // The byte to spare is where the reader looks for the end.
    let mut bytes = with_room(expected as usize + 1);
    let length = declared(source.reader, encoding)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    check_memory(length as u64, max_bytes)?;
    refuse_binary(&bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut legacy = Legacy::default();
        legacy.meet(error.as_bytes());
        legacy.decode(error.as_bytes()).into()
    }))
}
