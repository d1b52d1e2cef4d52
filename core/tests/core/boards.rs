use curling_core::{Board, BoardError, Direction, Generator, Square, ThrowLimit};

#[test]
fn each_fault_of_a_board_has_its_own_error() {
    let at = |row, column| Square { row, column };
    let cases = [
        (0, 1, "", BoardError::Size { width: 0, height: 1 }),
        (1, 65, "", BoardError::Size { width: 1, height: 65 }),
        (usize::MAX, 2, "23", BoardError::Size { width: usize::MAX, height: 2 }),
        (2, 2, "230", BoardError::CellCount { expected: 4, found: 3 }),
        (2, 2, "2304", BoardError::Cell { at: at(1, 1), found: '4' }),
        (2, 2, "23é0", BoardError::Cell { at: at(1, 0), found: 'é' }),
        (2, 2, "23é", BoardError::Cell { at: at(1, 0), found: 'é' }),
        (2, 1, "03", BoardError::NoStart),
        (2, 1, "21", BoardError::NoGoal),
        (10, 2, "20000000030000000020", BoardError::SecondStart(at(1, 8))),
        (3, 1, "323", BoardError::SecondGoal(at(0, 2))),
    ];
    for (width, height, cells, error) in cases {
        assert_eq!(Board::new(width, height, cells), Err(error));
    }
}

#[test]
fn an_error_names_the_place_and_escapes_what_it_quotes() {
    let error = Board::new(3, 1, "2\x1b3").unwrap_err();
    assert_eq!(error.to_string(), r"row 1, column 2 holds '\u{1b}', but a cell is one of 0, 1, 2 and 3");
}

#[test]
fn a_board_displays_as_in_a_judge_file() {
    assert_eq!(Board::new(3, 2, "201030").unwrap().to_string(), "3 2\n2 0 1\n0 3 0\n");
}

#[test]
fn a_limit_is_1_to_64() {
    let accepted = ["0", "1", "64", "65", "-1", "ten"].map(|text| text.parse::<ThrowLimit>().is_ok());
    assert_eq!(accepted, [false, true, true, false, false, false]);
}

#[test]
fn a_seed_gives_the_same_board_in_every_release() {
    assert_eq!(Generator::new(7).board(6, 3, 0.4).unwrap().cells(), b"000101123010000001");
}

#[test]
fn the_generator_refuses_sizes_that_hold_no_board() {
    assert_eq!(Generator::new(1).board(1, 1, 0.5), Err(BoardError::NoGoal));
    assert_eq!(Generator::new(1).board(0, 9, 0.5), Err(BoardError::Size { width: 0, height: 9 }));
}

#[test]
fn boards_and_directions_parse_what_they_display() {
    let board = Generator::new(1).board(11, 7, 0.3).unwrap();
    assert_eq!(board.to_string().parse(), Ok(board));
    assert_eq!(["", "3", "3 x 203"].map(str::parse::<Board>), [const { Err(BoardError::Header) }; 3]);
    assert_eq!(Direction::ALL.map(|direction| direction.to_string().parse()), Direction::ALL.map(Ok));
    assert!("RD".parse::<Direction>().is_err());
}

#[test]
fn one_changed_cell_is_noticed_wherever_it_is() {
    let mut generator = Generator::new(13);
    for (width, height) in [(2, 1), (31, 1), (32, 1), (33, 1), (9, 7), (13, 5), (20, 20)] {
        let board = generator.board(width, height, 0.4).unwrap();
        let at = |cell| {
            board
                .cells()
                .iter()
                .position(|&other| other == cell)
                .map(|index| Square { row: index / width, column: index % width })
        };
        assert_eq!([at(b'2'), at(b'3')], [Some(board.start()), Some(board.goal())]);
        for (index, cell) in (0..width * height).flat_map(|index| b"01234/ \xb0".map(|cell| (index, cell))) {
            let mut cells = board.cells().to_vec();
            let old = std::mem::replace(&mut cells[index], cell);
            let stays_valid = old == cell || [old, cell].iter().all(|cell| b"01".contains(cell));
            assert_eq!(Board::new(width, height, cells).is_ok(), stays_valid, "{board}{index}");
        }
    }
}
