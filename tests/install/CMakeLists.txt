foreach(test ranks_build_once ranks_share_a_failure libtorch_comes_on_need dev_adds_to_the_build_that_users_run
             only_a_package_is_for_every_gpu a_mac_sets_up_with_its_own_tools an_unfit_mac_is_told_why
             set_up_says_little_unless_it_fails the_scripts_suit_bash_3)
  add_test(NAME Launcher.${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.sh ${test})
  set_tests_properties(Launcher.${test} PROPERTIES TIMEOUT 300)
endforeach()
add_test(NAME Launcher.the_main_job_needs_no_libtorch
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.sh the_main_job_needs_no_libtorch $<TARGET_FILE:hotsoak>)
add_test(NAME Packages.TheWheelFindsLibraries COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/libraries_test.py)
add_test(NAME Packages.ANewerGlibcIsCaught COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/glibc_test.sh ${CMAKE_CXX_COMPILER})
