//! One suite for every store and transport. [`conformance_tests!`](crate::conformance_tests) turns
//! each case into a test.
//!
//! A case starts from two projects: `acme/network-prod` offers `core:net` as `platform`, and the
//! root `api` of `acme/shop-prod` consumes it in the instances `eu` and `us`. It ends with a check
//! that no row refers to something that is gone. Cases panic, as tests do.

pub mod access;
pub mod entities;
pub mod failures;
pub mod protocol;
pub mod values;
pub mod watching;
mod world;

pub use world::{Host, World};

/// Declares a test for each case. The argument makes an empty [`Host`] from an `Arc<ManualClock>`.
#[macro_export]
macro_rules! conformance_tests {
    ($host:expr) => {
        $crate::conformance_tests!(@cases $host;
            entities {
                a_project_has_an_identity_and_settings
                a_root_describes_itself
                a_destroyed_root_takes_no_connections
                stand_ins_have_names_origins_and_versions
                relations_join_one_requirer_to_one_provider
                a_relation_makes_only_legal_moves
                units_enter_and_leave_scope
                settings_are_replaced_whole
                tokens_name_one_entity
                operations_are_all_or_nothing
                an_offer_is_updated_in_place
                concurrent_writers_lose_nothing
            }
            values {
                values_flow_one_way_and_requests_the_other
                a_plan_creates_nothing
                a_binding_must_fit
                a_plan_is_pinned
                a_failed_apply_stays_in_scope
                an_apply_without_the_binding_leaves_scope
                a_plan_names_the_affected
                a_break_is_withheld_until_it_is_allowed
                an_older_state_is_stale
                one_instance_publishes
                each_endpoint_has_its_own_limit
                egress_is_the_first_that_is_set
                ingress_is_held_to_the_allow_list
                an_entry_belongs_to_one_project
                a_secret_lives_while_it_is_needed
            }
            access {
                levels_of_access_are_ordered
                stored_levels_can_be_read
                a_writer_is_no_admin
                every_loss_of_access_suspends
                every_caveat_must_hold
                a_macaroon_serves_only_its_project
                no_refusal_terminates_a_saas
            }
            protocol {
                registering_again_changes_nothing
                old_messages_change_nothing
                absent_is_not_empty
                a_consumer_follows_the_producers_removal
                an_unacknowledged_removal_is_retried
                a_consumers_deadline_holds_on_both_sides
                a_crash_at_any_call_converges
                a_removed_consumer_says_goodbye
            }
            watching {
                an_offers_name_is_watched_for_good
                an_offers_status_is_watched
                life_and_suspension_are_watched
                units_are_watched
                a_project_is_watched
            }
            failures {
                f01_a_departed_consumer_does_not_block_its_offer
                f02_a_saas_is_removable_without_the_far_side
                f03_force_finishes_a_half_removed_relation
                f04_an_old_proxy_does_not_poison_a_second_consume
                f05_revoking_suspends_the_relation
                f05_revoking_from_everyone_suspends_the_relation
                f06_there_is_a_way_back_after_granting_again
                f06_a_new_relation_inherits_no_suspension
                f07_a_relation_does_not_stick_in_suspending
                f08_delivery_survives_expiry_and_restarts
                f09_a_goodbye_is_never_refused
                f09_a_lost_goodbye_leaves_a_visible_relation
                f10_removing_an_offer_spares_its_sibling
                f11_a_recreated_offer_is_another_offer
                f12_a_rotation_reaches_the_other_project
                f13_a_connected_project_can_be_removed
                f14_a_late_update_recreates_nothing
            }
        );
    };
    (@cases $host:expr; $($module:ident { $($case:ident)* })*) => {$($(
        #[test]
        fn $case() {
            $crate::conformance::World::run($host, $crate::conformance::$module::$case);
        }
    )*)*};
}

#[cfg(test)]
mod memory {
    use std::sync::Arc;

    use crate::store::MemoryStore;
    use crate::{ManualClock, Registry, Service, UserName};

    struct Memory(MemoryStore, Arc<ManualClock>);

    impl super::Host for Memory {
        fn connect(&self, user: &UserName) -> Registry {
            Service::open(Arc::new(self.0.clone()), self.1.clone(), None)
                .unwrap()
                .connect(user.clone())
        }

        // Each client opens a service of its own, so nothing but the store lasts.
        fn restart(&mut self) {}
    }

    conformance_tests!(|clock| Memory(MemoryStore::default(), clock));
}
